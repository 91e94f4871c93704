// An OutOfMemoryError reaches the handler around the allocation, wherever escape analysis has moved that allocation.
// flags: -Xmx16m -XX:+UseSerialGC
// modes: interp tier4 warm default
public class MovedAllocation {
    static final class Crate {
        final Crate below;
        final int[] goods;

        Crate(Crate below, int width) {
            this.below = below;
            goods = width < 0 ? null : new int[width];
        }
    }

    static Crate top;
    static Object[] ballast;
    static int steps;

    /** The crate is made only after its array. */
    static boolean pile(int width) {
        try {
            top = new Crate(top, width);
            return true;
        } catch (OutOfMemoryError full) {
            return false;
        }
    }

    /** The crate is made only after the handler's range has ended. */
    static boolean pileLater() {
        Crate crate;
        try {
            crate = new Crate(top, -1);
        } catch (OutOfMemoryError full) {
            return false;
        }
        steps++;
        top = crate;
        return true;
    }

    static void fillHeap() {
        for (int size = 4096; size > 0; size /= 8) {
            try {
                while (true) {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                }
            } catch (OutOfMemoryError full) {
                // Go on with smaller pieces.
            }
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < 30_000; i++) {
                top = null;
                pile(i & 3);
                pileLater();
            }
            fillHeap();
            boolean hasEscaped = false;
            try {
                while (round == 0 ? pile(64) : pileLater()) { }
            } catch (OutOfMemoryError e) {
                hasEscaped = true;
            }
            ballast = null;
            top = null;
            System.out.println(hasEscaped ? "escaped" : "handled");
        }
    }
}
