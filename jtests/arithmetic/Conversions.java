// Narrowing saturates or truncates, and widening rounds once.
public class Conversions {
    static long[] fromDouble(double x) {
        float f = (float) x;
        return new long[] {
            (int) x, (long) x, (short) x, (char) x, (byte) x, (int) f, (long) f, Float.floatToIntBits(f),
            Double.doubleToLongBits(f), Math.round(x), Math.round(f), Double.doubleToLongBits(Math.floor(x)),
            Double.doubleToLongBits(Math.ceil(x)), Double.doubleToLongBits(Math.rint(x))
        };
    }

    static long[] fromLong(long x) {
        int i = (int) x;
        return new long[] {
            i, (byte) x, (char) x, (short) x, (char) (byte) x, (long) (float) x, (long) (double) x, (int) (float) i,
            Float.floatToIntBits(x), Double.doubleToLongBits(i)
        };
    }

    static void show(long[] values) {
        var line = new StringBuilder();
        for (long value : values) line.append(value).append(' ');
        System.out.println(line);
    }

    public static void main(String[] args) {
        for (double x : new double[] {0, 0.49999999999999994, 0.5, 1.5, 2.5, 255.9, 65536.5, 2147483647.5, 2147483648.0,
                2147483649.0, 0x1p63, 1e300, 1e-300, Double.NaN, Double.POSITIVE_INFINITY}) {
            show(fromDouble(x));
            show(fromDouble(-x));
        }
        for (long x : new long[] {0, 128, 32768, 16777217, 1L << 31, (1L << 53) + 1, (1L << 60) + (1L << 36) + 1, Long.MAX_VALUE}) {
            show(fromLong(x));
            show(fromLong(~x));
        }
    }
}
