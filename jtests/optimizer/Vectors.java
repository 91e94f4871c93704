// Vector loops at every length around a vector's, with arrays that alias and lanes that overflow.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.vectorized-loop >= 5
import java.util.Arrays;

public class Vectors {
    static int reduce(int[] values, int from) {
        int sum = 7, least = 0, bits = 1;
        for (int i = from; i < values.length; i++) {
            sum += values[i] * 3;
            least = Math.min(least, values[i]);
            bits ^= values[i] >>> 3;
        }
        return sum + least + bits;
    }

    static long total(long[] values) {
        long sum = -1;
        for (long value : values) sum += value << 5;
        return sum;
    }

    static void shifted(int[] from, int[] to, int offset) {
        for (int i = 0; i < to.length - offset; i++) to[i + offset] = -from[i] + offset;
    }

    static void scale(double[] values, double[] other, double factor) {
        for (int i = 0; i < values.length; i++) values[i] += Math.sqrt(Math.abs(other[i])) / factor;
    }

    static void bytes(byte[] values, int step) {
        for (int i = 0; i < values.length; i++) values[i] = (byte) (values[i] + step ^ 0x155);
    }

    static void chars(char[] values, int factor) {
        for (int i = 0; i < values.length; i++) values[i] *= factor;
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int round = 0; round < 400; round++) {
            int length = round < 300 ? 160 : round - 300;
            int[] ints = new int[length], copy = new int[length];
            long[] longs = new long[length];
            double[] doubles = new double[length];
            byte[] bytes = new byte[length];
            char[] chars = new char[length];
            for (int i = 0; i < length; i++) {
                doubles[i] = longs[i] = ints[i] = (i + round) * 0x9e3779b1;
                bytes[i] = (byte) ints[i];
                chars[i] = (char) ints[i];
            }
            shifted(ints, round % 2 == 0 ? ints : copy, round % 5);
            scale(doubles, doubles, round - 350);
            bytes(bytes, round);
            chars(chars, round);
            hash = hash * 31 + reduce(ints, round % 3) + total(longs) + Arrays.hashCode(copy) + Arrays.hashCode(doubles)
                    + Arrays.hashCode(bytes) + Arrays.hashCode(chars);
            if (round % 20 == 19) System.out.println(hash);
        }
        int[] several = new int[20_000];
        Arrays.fill(several, -3);
        System.out.println(reduce(several, 1));
    }
}
