// Every operation of wide vector loops on every element type, at each length around a vector's and past a strip's.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.vectorized-loop >= 15
// CHECK-STAT-AVX2: rewrite.wide-vector-loop >= 15
// CHECK-STAT-NO-AVX2: rewrite.wide-vector-loop == 0
import java.util.Arrays;

public class WideVectors {
    static int map(byte[] a, byte[] b, int k) {
        for (int i = 0; i < a.length; i++) b[i] = (byte) (a[i] + b[i] ^ k);
        for (int i = 0; i < a.length; i++) a[i] = (byte) (-a[i] - k | b[i] & 77);
        return Arrays.hashCode(a) * 31 + Arrays.hashCode(b);
    }

    static int map(short[] a, short[] b, int k) {
        for (int i = 0; i < a.length; i++) b[i] = (short) (a[i] * b[i] - k);
        for (int i = 0; i < a.length; i++) a[i] = (short) (-a[i] + b[i]);
        return Arrays.hashCode(a) * 31 + Arrays.hashCode(b);
    }

    static int map(int[] a, int[] b, int k) {
        for (int i = 0; i < a.length; i++) b[i] = Math.min(Math.abs(a[i]), b[i] * k) - (a[i] >> k);
        for (int i = 0; i < a.length; i++) a[i] = Math.max(-a[i] << k, b[i] >>> 5) + 9;
        return Arrays.hashCode(a) * 31 + Arrays.hashCode(b);
    }

    static int map(long[] a, long[] b, int k) {
        for (int i = 0; i < a.length; i++) b[i] = (a[i] << k) - (b[i] >>> 37) + 5;
        for (int i = 0; i < a.length; i++) a[i] = -a[i] ^ b[i] | 0x5555 & a[i];
        return Arrays.hashCode(a) * 31 + Arrays.hashCode(b);
    }

    static int map(float[] a, float[] b, float k) {
        for (int i = 0; i < a.length; i++) b[i] = Math.abs(a[i]) / k - b[i] * 3;
        for (int i = 0; i < a.length; i++) a[i] = -a[i] + b[i];
        return Arrays.hashCode(a) * 31 + Arrays.hashCode(b);
    }

    static int map(double[] a, double[] b, double k) {
        for (int i = 0; i < a.length; i++) b[i] = Math.sqrt(Math.abs(a[i])) * k - b[i] / 3;
        for (int i = 0; i < a.length; i++) a[i] = -a[i] + b[i];
        return Arrays.hashCode(a) * 31 + Arrays.hashCode(b);
    }

    static long reduce(int[] ints, long[] longs, int from) {
        int sum = 7, least = 5, bits = -2;
        long wide = 1L << 40, mixed = 3;
        for (int i = from; i < ints.length; i++) sum += ints[i] * 3;
        for (int value : ints) least = Math.min(least, value);
        for (int value : ints) bits &= value | 0x0ff0_0ff0;
        for (int value : ints) wide += value;
        for (long value : longs) mixed ^= value;
        return ((sum * 31L + least) * 31 + bits) * 31 + wide + mixed;
    }

    static void manyOperands(int[] to, int[] a, int[] b, int[] c, int x, int y, int z) {
        for (int i = 1; i < to.length; i++) to[i] = (a[i] + x ^ b[i - 1] * y) - (c[i] | z) + 11;
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int round = 0; round < 100; round++) {
            int length = round < 20 ? 500 : round == 99 ? 20_001 : round - 20;
            byte[] bytes = new byte[length];
            short[] shorts = new short[length];
            int[] ints = new int[length], other = new int[length];
            long[] longs = new long[length];
            float[] floats = new float[length];
            double[] doubles = new double[length];
            for (int i = 0; i < length; i++) {
                doubles[i] = longs[i] = (i + round) * 0x9e3779b97f4a7c15L;
                floats[i] = ints[i] = (int) (longs[i] >> 20);
                bytes[i] = (byte) (shorts[i] = (short) ints[i]);
            }
            manyOperands(other, ints, round % 3 == 0 ? other : ints, ints, round, -round, 77);
            hash = hash * 31 + reduce(ints, longs, round % 3) + map(ints, other, round);
            hash = hash * 31 + map(bytes, bytes.clone(), round) + map(shorts, shorts.clone(), round);
            hash = hash * 31 + map(longs, longs.clone(), round) + map(floats, floats.clone(), round - 30);
            hash = hash * 31 + map(doubles, doubles.clone(), round - 30);
            if (round % 10 == 9) System.out.println(hash);
        }
    }
}
