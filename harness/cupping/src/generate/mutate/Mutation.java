/** What the code that is inserted into a mutant calls. */
public final class Mutation {
    private static int ticks;
    private static long checksum;
    private static long observed;
    private static long nextReport;
    private static volatile int zero;
    private static Object escaped;

    private final long whole;
    private final double fraction;

    private Mutation(long whole, double fraction) {
        this.whole = whole;
        this.fraction = fraction;
    }

    public static int tick() {
        return ++ticks;
    }

    /** Prints ever more seldom, so that the last tenth of the values at most goes unseen. */
    public static void observe(long value) {
        checksum = (checksum ^ checksum >>> 29) * 31 + value;
        if (++observed > nextReport) {
            nextReport = observed + observed / 10;
            System.out.println(checksum);
        }
    }

    // Each of these returns its argument, but a compiler sees that late or never.

    public static long inlined(long value) {
        return value;
    }

    public static double inlined(double value) {
        return value;
    }

    public static long afterLoop(long value) {
        return one() == 1 ? value : 7;
    }

    public static double afterLoop(double value) {
        return one() == 1 ? value : 7;
    }

    public static long boxed(long value) {
        return Long.valueOf(value).longValue();
    }

    public static double boxed(double value) {
        return Double.valueOf(value).doubleValue();
    }

    public static long held(long value) {
        return new Mutation(value, 0).whole;
    }

    public static double held(double value) {
        return new Mutation(0, value).fraction;
    }

    public static long opaque(long value) {
        return value + zero;
    }

    public static double opaque(double value) {
        return zero == 0 ? value : 7;
    }

    /** A constant only after loop optimizations. */
    public static int one() {
        int size = 2;
        while (size < 4) size *= 2;
        return size == 4 ? 1 : 0;
    }

    // Each of these has no effect on the program.

    public static void lock() {
        synchronized (new Object()) {
            ticks++;
        }
    }

    public static void allocate() {
        escaped = new int[ticks & 7];
    }

    public static void fence() {
        zero = 0;
    }

    public static void recover() {
        try {
            ticks += 1 / (ticks & 15) * zero + 1;
        } catch (ArithmeticException e) {
            ticks++;
        }
    }
}
