// SPDX-License-Identifier: GPL-2.0

/** A virtual thread that works beneath frames which it has yielded in. */
public class Virtual {
    static volatile long sink;

    static long descend(int depth, int rounds) {
        if (depth > 0)
            return descend(depth - 1, rounds) + 1;
        for (int round = 0; round < rounds; round++) {
            Thread.yield();
            for (int i = 0; i < 20000; i++)
                sink = sink * 31 + i;
        }
        return sink;
    }

    public static void main(String[] args) throws InterruptedException {
        int rounds = Integer.parseInt(args[0]);

        Thread.startVirtualThread(() -> descend(30, rounds)).join();
    }
}
