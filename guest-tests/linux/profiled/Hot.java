// SPDX-License-Identifier: MIT

class Hot {
    static int collatz(long start) {
        int steps = 0;

        for (long n = start; n > 1; steps++)
            n = n % 2 == 1 ? 3 * n + 1 : n / 2;
        return steps;
    }

    public static void main(String[] arguments) {
        long steps = 0;

        for (int start = 1; start < 200000; start++)
            steps += collatz(start);
        System.out.println(steps);
    }
}
