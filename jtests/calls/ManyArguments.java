// Arguments of every kind beyond the registers, through static, virtual and interface calls and a constructor.
public class ManyArguments {
    interface Target {
        double take(int a, double b, long c, Object d, float e, byte f, double g, char h, long i, float j, Object k,
                short l, double m, boolean n, float o, double p, double q, int r, float s, double t);
    }

    static class Weigher implements Target {
        final long bias;

        Weigher(long a, int b, Object c, long d, int e, Object f, long g, int h) {
            bias = a + 2 * b + c.hashCode() + 3 * d + 5 * e + 7 * f.hashCode() + 11 * g + 13 * h;
        }

        public double take(int a, double b, long c, Object d, float e, byte f, double g, char h, long i, float j, Object k,
                short l, double m, boolean n, float o, double p, double q, int r, float s, double t) {
            int[] garbage = new int[r & 63];
            return weigh(t, s, r, q, p, o, n, m, l, k, j, i, h, g, f, e, d, c, b, a) + bias + garbage.length;
        }
    }

    static double weigh(double a, float b, int c, double d, double e, float f, boolean g, double h, short i, Object j,
            float k, long l, char m, double n, byte o, float p, Object q, long r, double s, int t) {
        double sum = 0;
        for (double x : new double[] {a, b, c, d, e, f, g ? 1 : 0, h, i, j.hashCode(), k, l, m, n, o, p, q.hashCode(), r, s, t}) {
            sum = sum * 1.5 + x;
        }
        return sum;
    }

    public static void main(String[] args) {
        double sum = 0;
        for (int n = 0; n < 200; n++) {
            Target target = new Weigher(n, -n, n + 1000, n * 2L, 5, "f", -7L, n);
            sum += target.take(n, 0.5, 1L << 35, n + 2000, 1.5f, (byte) -n, -2.25, (char) -n, -n, 3f, Long.valueOf(-n - 500),
                    (short) (n << 9), n / 8.0, n % 2 == 0, -1f, 6, 7, n, 8f, 9);
            if (n % 20 == 0) System.out.println(sum);
        }
    }
}
