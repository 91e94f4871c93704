// Floating-point operators and comparisons at NaN, the zeros and the infinities, where algebra does not hold.
public class FloatingEdges {
    static final double[] EDGES = {
        0.0, -0.0, 1, -1, 0.1, -2.5, 3, 1e30, Float.MAX_VALUE, Float.MIN_VALUE, Double.MAX_VALUE, Double.MIN_VALUE,
        Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };

    static double[] doubles(double a, double b) {
        int order = (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0) | (a == b ? 16 : 0)
                | (a != b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!(a >= b) ? 128 : 0);
        return new double[] {
            a + b, a - b, a * b, a / b, a % b, -a, 0.0 - a, a + 0.0, a * 0.0, a - a, a / a, a / 4, a / 3, a * b + a,
            Math.min(a, b), Math.max(a, b), a < b ? a : b, Math.abs(a), Math.sqrt(a), Double.compare(a, b), order
        };
    }

    static float[] floats(float a, float b) {
        int order = (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0) | (a == b ? 16 : 0)
                | (a != b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!(a >= b) ? 128 : 0);
        return new float[] {
            a + b, a - b, a * b, a / b, a % b, -a, 0f - a, a + 0f, a * 0f, a - a, a / a, a / 4, a / 3, a * b + a,
            Math.min(a, b), Math.max(a, b), a < b ? a : b, Math.abs(a), (float) Math.sqrt(a), Float.compare(a, b), order
        };
    }

    public static void main(String[] args) {
        long[] sums = new long[42];
        for (double a : EDGES) {
            for (double b : EDGES) {
                int at = 0;
                for (double value : doubles(a, b)) sums[at] = sums[at++] * 31 + Double.hashCode(value);
                for (float value : floats((float) a, (float) b)) sums[at] = sums[at++] * 31 + Float.floatToIntBits(value);
            }
        }
        for (long sum : sums) System.out.println(sum);
    }
}
