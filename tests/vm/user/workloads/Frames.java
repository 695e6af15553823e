// SPDX-License-Identifier: GPL-2.0

/** Known frames under a main loop that never returns. Prints "ready" once. */
public class Frames {
    interface Shape {
        long inner(long seed);
    }

    static class Round implements Shape {
        public long inner(long seed) {
            return spin(seed, 300) + 1;
        }
    }

    static class Square implements Shape {
        public long inner(long seed) {
            return spin(seed, 200) + 2;
        }
    }

    static class Flat implements Shape {
        public long inner(long seed) {
            return spin(seed, 100) + 3;
        }
    }

    static final Shape[] SHAPES = { new Round(), new Square(), new Flat() };
    static volatile long sink;

    static long spin(long seed, int rounds) {
        for (int i = 0; i < rounds; i++)
            seed = seed * 6364136223846793005L + (seed >>> 17);
        return seed;
    }

    // Enough arguments that some are passed on the stack.
    static long middle(long a, long b, long c, long d, long e, long f, long g) {
        for (Shape shape : SHAPES)
            a += shape.inner(a + b + c + d + e + f + g);
        return a;
    }

    static long outer(long seed) {
        return middle(seed, 1, 2, 3, 4, 5, 6) + 1;
    }

    public static void main(String[] args) {
        long warm = Long.parseLong(args[0]);

        for (long round = 0;; round++) {
            sink = outer(round);
            if (round == warm)
                System.out.println("ready");
        }
    }
}
