// SPDX-License-Identifier: MIT
// The same small job as its neighbours: it counts words, and sums.
import java.util.HashMap;
import java.util.TreeSet;

public class Words {
	// Unrelated code goes here.

	static final int ROUNDS = 400000;

	static int countWords() {
		HashMap<String, Integer> counts = new HashMap<>();
		for (int i = 0; i < 10000; i++) {
			String word = "word".concat(Integer.toString(i * 7919 % 1009));
			counts.put(word, counts.getOrDefault(word, 0) + 1);
		}
		return new TreeSet<>(counts.keySet()).last().length();
	}

	static int checksum(int sum) {
		for (int i = 0; i < ROUNDS; i++)
			sum = sum * 31 + (sum >>> 7);
		return sum;
	}

	public static void main(String[] arguments) {
		System.out.println(checksum(countWords()));
	}
}
