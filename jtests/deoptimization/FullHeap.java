// flags: -Xmx16m
// ijen-flags: -XX:CompileCommand=dontinline,FullHeap::work
// modes: warm
// CHECK-RUN: warm
// CHECK-STAT: deopt.unreached >= 1

/** A guard fails when there is no room for the objects that escape analysis removed. The frame goes on with them. */
public class FullHeap {
    static final Object LOCK = new Object();
    static Object kept;
    static Object[] ballast;

    static int work(int seed, boolean escapes) {
        synchronized (LOCK) {
            long[] cells = new long[8];
            synchronized (cells) {
                cells[3] = seed;
                if (escapes) kept = cells;
                return (int) cells[3];
            }
        }
    }

    static void fill() {
        for (int length = 1 << 16; length > 0; length /= 4) {
            try {
                while (true) {
                    Object[] link = new Object[length];
                    link[0] = ballast;
                    ballast = link;
                }
            } catch (OutOfMemoryError full) {
                // Smaller pieces still fit.
            }
        }
    }

    public static void main(String[] args) {
        long sum = Thread.holdsLock(LOCK) || args.getClass().isInstance(new OutOfMemoryError()) ? 1 : 0;
        for (int i = 0; i < 5000; i++) sum += work(i, false);
        fill();
        boolean failed = false;
        try {
            work(1, true);
            // The first call need not fail, since its array was allocated as far as the program can tell.
            work(1, true);
        } catch (OutOfMemoryError expected) {
            failed = true;
        }
        ballast = null;
        System.out.println(sum);
        System.out.println(failed);
        System.out.println(Thread.holdsLock(LOCK));
        System.out.println(work(2, true));
    }
}
