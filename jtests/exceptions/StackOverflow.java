// StackOverflowError can be caught again and again, and unwinding releases locks and runs finally blocks.
public class StackOverflow {
    static final Object LOCK = new Object();
    static int depth;

    static int plain(int n) {
        return plain(n + 1) + 1;
    }

    static long wide(long a, long b, double c, Object d, long e, long f, long g, long h) {
        return wide(b, a, c + 1, d, f, e, h, g) + a + b + e + f + g + h;
    }

    static void locked() {
        synchronized (LOCK) {
            depth++;
            try {
                locked();
            } finally {
                depth--;
            }
        }
    }

    static int recovers() {
        try {
            return recovers();
        } catch (StackOverflowError e) {
            return 7;
        }
    }

    static void overflow() {
        for (int kind = 0; kind < 6; kind++) {
            try {
                switch (kind % 3) {
                    case 0 -> plain(0);
                    case 1 -> wide(1, 2, 3, LOCK, 4, 5, 6, 7);
                    default -> locked();
                }
            } catch (StackOverflowError e) {
                System.out.println(e.getStackTrace().length);
            }
        }
        System.out.println(depth);
        System.out.println(Thread.holdsLock(LOCK));
        System.out.println(recovers());
    }

    public static void main(String[] args) throws InterruptedException {
        overflow();
        Thread small = new Thread(null, StackOverflow::overflow, "small", 512 << 10);
        small.start();
        small.join();
    }
}
