// SPDX-License-Identifier: MIT
// The same small job as its neighbours: it counts words, and sums.

// Unrelated code goes here.

const ROUNDS = 400000;

function countWords() {
	const counts = new Map();
	for (let i = 0; i < 10000; i++) {
		const word = "word" + i * 7919 % 1009;
		counts.set(word, (counts.get(word) || 0) + 1);
	}
	return [...counts.keys()].sort().pop().length;
}

function checksum(sum) {
	for (let i = 0; i < ROUNDS; i++)
		sum = (Math.imul(sum, 31) + (sum >>> 7)) | 0;
	return sum;
}

console.log(checksum(countWords()));
