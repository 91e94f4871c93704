package cupping;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds threads up at random, mostly in their first steps and in those after they have started another. */
public final class Jitter {
    private static final long LONGEST_NANOS = 20_000_000;
    /** After this many without a new thread, the program runs at nearly its usual speed. */
    private static final int MOST_STEPS = 100_000;
    private static final AtomicInteger PAUSES_LEFT = new AtomicInteger(100);
    private static final ThreadLocal<Jitter> OWN = ThreadLocal.withInitial(Jitter::new);

    private static int stepsLeft = MOST_STEPS;

    private final SplittableRandom random = new SplittableRandom();
    private long steps;

    // A thread may print through a method reference, and so run none of the program's code.
    static {
        System.setOut(new PrintStream(new FilterOutputStream(System.out) {
            @Override
            public void write(byte[] bytes, int from, int length) throws IOException {
                step();
                out.write(bytes, from, length);
            }
        }, true));
    }

    public static void step() {
        if (stepsLeft > 0) OWN.get().mayPause();
    }

    public static void forked() {
        stepsLeft = MOST_STEPS;
        OWN.get().steps = 0;
        step();
    }

    private void mayPause() {
        stepsLeft--;
        if (random.nextLong(++steps + 1) != 0 || PAUSES_LEFT.getAndDecrement() <= 0) return;
        // Sleeping or parking would change the thread's state, and use up its interrupt or permit.
        long end = System.nanoTime() + random.nextLong(LONGEST_NANOS);
        while (System.nanoTime() - end < 0) Thread.yield();
    }
}
