import java.lang.invoke.MethodHandles;
import java.util.function.IntUnaryOperator;

/** One scenario for each path of the policy. */
public class Policy {
    static int seed = 7;
    static long total;

    static int getter() {
        return seed;
    }

    static int plain(int i) {
        return i * 31 + 1;
    }

    static synchronized int guarded(int i) {
        try {
            return 100 / i;
        } catch (ArithmeticException e) {
            return Thread.holdsLock(e) ? 1 : 0;
        }
    }

    static long loop(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += i % 7;
        return sum;
    }

    /** Has every kind of instruction that is profiled. */
    static int mixed(int i, Object value, Object[] cell) {
        cell[0] = value;
        int result = value instanceof Number ? ((Number) value).intValue() : value instanceof CharSequence text ? text.length() : 0;
        if ((long) i * i > 1_000_000L || i * 0.5 < 10) result++;
        switch (i % 6) {
            case 1 -> result += 2;
            case 2 -> result += 3;
            case 3 -> result += 5;
            case 4 -> result += 7;
        }
        switch (i % 500) {
            case 3 -> result *= 2;
            case 70 -> result *= 3;
            case 400 -> result *= 5;
        }
        return result;
    }

    static int first(int i) {
        return i * 3 + 1;
    }

    static int second(int i) {
        return i * 5 + 1;
    }

    static int third(int i) {
        return i * 7 + 1;
    }

    static int fourth(int i) {
        return i * 9 + 1;
    }

    static class Base {
        int value(int i) {
            return i + 1;
        }
    }

    static class Late extends Base {
        @Override
        int value(int i) {
            return i + 2;
        }

        static Base make() {
            return new Late();
        }
    }

    static int dispatch(Base base, int i) {
        return base.value(i);
    }

    /** Every copy of this class brings a method that has never run. */
    public static class Copy implements IntUnaryOperator {
        @Override
        public int applyAsInt(int i) {
            return i < 0 ? descend(-i) : i * 11 + 1;
        }
    }

    static IntUnaryOperator[] nested;

    /** Warms each copy and keeps a frame of it, so that no sweep can make room for `first`. */
    static int descend(int depth) {
        if (depth == nested.length) {
            repeat(10_000, Policy::first);
            return 0;
        }
        repeat(40, nested[depth]);
        return nested[depth].applyAsInt(-depth - 1);
    }

    static IntUnaryOperator[] copies(int count) throws Exception {
        byte[] bytes = Policy.class.getResourceAsStream("Policy$Copy.class").readAllBytes();
        IntUnaryOperator[] copies = new IntUnaryOperator[count];
        for (int i = 0; i < count; i++) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            copies[i] = (IntUnaryOperator) copy.getConstructor().newInstance();
        }
        return copies;
    }

    static void repeat(int count, IntUnaryOperator body) {
        for (int i = 0; i < count; i++) total += body.applyAsInt(i);
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "usual" -> repeat(10_000, i -> plain(i) + getter() + guarded(i % 100));
            case "loop" -> total = loop(1_000_000);
            case "mixed" -> {
                Object[] values = {1, "two", 3L, null, 5, new Object(), 7}, cell = {null};
                repeat(10_000, i -> mixed(i, values[i % values.length], cell));
            }
            case "queue" -> {
                repeat(6_000, i -> first(i) + second(i) + third(i) + fourth(i));
                repeat(60_000, i -> first(i) + second(i) + second(i) + third(i) + third(i) + third(i) + fourth(i));
            }
            case "stale" -> {
                repeat(6_000, Policy::first);
                repeat(3_000_000, Policy::second);
            }
            case "subclass" -> {
                Base base = new Base();
                repeat(10_000, i -> dispatch(base, i));
                Base late = Late.make();
                repeat(10_000, i -> dispatch(i % 2 == 0 ? base : late, i));
            }
            case "large" -> {
                for (IntUnaryOperator copy : copies(100)) repeat(100_000, copy);
                repeat(30_000, Policy::first);
                repeat(80_000, Policy::second);
            }
            case "full" -> {
                for (IntUnaryOperator copy : copies(600)) repeat(40, copy);
            }
            case "crowded" -> {
                nested = copies(600);
                descend(0);
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println(total);
    }
}
