// SPDX-License-Identifier: MIT
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;

/** Threads whose shared code is compiled, and patched as a call finds ever more targets. */
public class Workers {
    static final LongBinaryOperator[] STEPS = {
        (x, y) -> x * 3 + y, (x, y) -> x * 5 ^ y, (x, y) -> x + y * y, (x, y) -> (long) Math.sqrt(x * y),
    };

    static long work(long sum) {
        for (int round = 0; round < 60; round++) {
            for (int i = 0; i < 100000; i++)
                sum = STEPS[i % (1 + round / 15)].applyAsLong(sum, i) % 1000003;
        }
        return sum;
    }

    public static void main(String[] arguments) {
        LongStream.range(1, 5).parallel().map(Workers::work).forEachOrdered(System.out::println);
    }
}
