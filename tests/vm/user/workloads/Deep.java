// SPDX-License-Identifier: GPL-2.0

/** Works beneath 100 frames, for so many rounds. */
public class Deep {
    static volatile long sink;

    static long spin(long seed) {
        for (int i = 0; i < 3000; i++)
            seed = seed * 6364136223846793005L + (seed >>> 17);
        return seed;
    }

    static long even(int depth, long seed) {
        return (depth == 0 ? spin(seed) : odd(depth - 1, seed)) + 1;
    }

    static long odd(int depth, long seed) {
        return even(depth - 1, seed * 3) + 2;
    }

    public static void main(String[] args) {
        for (int round = Integer.parseInt(args[0]); round > 0; round--)
            sink = even(100, round);
    }
}
