// System.arraycopy: overlap, the order of its checks, and a copy that stops at the first bad element.
import java.util.Arrays;

public class Copy {
    static void copy(Object from, int start, Object to, int at, int count) {
        try {
            System.arraycopy(from, start, to, at, count);
        } catch (NullPointerException e) {
            System.out.println("null");
        } catch (RuntimeException e) {
            System.out.println(e);
        }
        System.out.println(Arrays.deepToString(new Object[] {to}));
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int count = 0; count < 70; count += 3) {
            for (int shift = -9; shift <= 9; shift += 2) {
                byte[] bytes = new byte[90];
                long[] longs = new long[90];
                for (int i = 0; i < 90; i++) longs[i] = bytes[i] = (byte) i;
                System.arraycopy(bytes, 10, bytes, 10 + shift, count);
                System.arraycopy(longs, 10, longs, 10 + shift, count);
                sum = sum * 31 + Arrays.hashCode(bytes) + Arrays.hashCode(longs);
            }
        }
        System.out.println(sum);
        copy(new Object[] {"a", null, 3, "d"}, 0, new String[] {"w", "x", "y", "z"}, 0, 4);
        copy(new int[3], 3, new int[3], 3, 0);
        copy(new int[3], 4, new int[3], 0, 0);
        copy(new int[3], -1, new int[3], 0, 1);
        copy(new int[3], 0, new int[3], 1, 3);
        copy(new int[3], 1, new int[3], 1, Integer.MAX_VALUE);
        copy(new Object[3], 0, new Object[3], 0, -1);
        copy(new int[3], 0, new long[3], 0, 9);
        copy(new int[3], 0, new Object[3], 0, 1);
        copy("text", 0, new int[3], 0, 0);
        copy(new int[3], 0, null, 0, 0);
    }
}
