import java.lang.invoke.MethodHandles;
import java.util.Arrays;

/** Library calls and array accesses that level 4 does in line, with the arguments at which it must not. */
public class Shortcuts {
    static class Base implements Cloneable {
        private final long wide;
        byte narrow;
        volatile Object link;

        Base(int seed) {
            wide = seed * 0x1_0000_0001L;
            narrow = (byte) (seed * 37);
            link = Integer.toString(seed);
        }

        Base copy() throws CloneNotSupportedException {
            return (Base) clone();
        }

        long sum() {
            return wide + narrow + link.hashCode();
        }
    }

    static class Derived extends Base {
        double extra = 2.5;

        Derived(int seed) {
            super(seed);
        }

        @Override
        long sum() {
            return super.sum() + (long) (extra * 4);
        }
    }

    static class Asker {
        static Class<?> ask() {
            return MethodHandles.lookup().lookupClass();
        }
    }

    static long cloned(Base original) throws Exception {
        Base copy = original.copy();
        original.narrow++;
        return copy.sum() + (copy.getClass() == original.getClass() && copy != original ? 1 : 0);
    }

    static int overlapping(byte[] bytes, long[] longs, Object[] objects, int from, int to) {
        System.arraycopy(bytes, from, bytes, to, 1);
        System.arraycopy(bytes, to, bytes, from + 1, 3);
        System.arraycopy(bytes, from, bytes, to + 2, 7);
        System.arraycopy(bytes, from + 3, bytes, to, 37);
        System.arraycopy(longs, from, longs, to, 5);
        System.arraycopy(objects, from, objects, to, 16);
        return Arrays.hashCode(bytes) + Arrays.hashCode(longs) + Arrays.hashCode(objects);
    }

    static long product(long x, long y) {
        try {
            return Math.multiplyExact(x, y);
        } catch (ArithmeticException overflow) {
            return 12345;
        }
    }

    /** The index is negative until its offset is added. */
    static int neighbours(int[] values, int before) {
        return values[before + 3] * 7 + values[before + 4] - values[before + 5 - 2];
    }

    public static void main(String[] args) throws Exception {
        long[] edges = {0, 1, -1, 3, 1L << 31, 1L << 32, -(1L << 31), Long.MAX_VALUE, Long.MIN_VALUE};
        byte[] bytes = new byte[48];
        long[] longs = new long[12];
        Object[] objects = new Object[24];
        int[] values = {3, 1, 4, 1, 5};
        long clones = 0, copies = 0, products = 0, elements = 0, callers = 0;
        for (int i = 0; i < 400; i++) {
            boolean late = i >= 300;
            clones = clones * 31 + cloned(late && i % 2 == 0 ? new Derived(i) : new Base(i));
            bytes[i % 48] = (byte) i;
            longs[i % 12] = i * 0x1234_5678_9L;
            objects[i % 24] = Integer.toString(i);
            copies = copies * 31 + overlapping(bytes, longs, objects, i % 5, i % 7);
            products = products * 31 + (late ? product(edges[i % 9], edges[i / 9 % 9]) : product(i, -i));
            elements = elements * 31 + neighbours(values, i % 4 - 3);
            callers += Asker.ask() == Asker.class && MethodHandles.lookup().lookupClass() == Shortcuts.class ? 1 : 0;
        }
        for (long result : new long[] {clones, copies, products, elements, callers}) System.out.println(result);
    }
}
