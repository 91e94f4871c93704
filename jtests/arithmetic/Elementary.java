// Math's sin, cos, exp, log and pow may differ from StrictMath's in the last bit, but never from one call to another.
// isolated
// ijen-flags: -XX:+UseLibmIntrinsic
import java.lang.reflect.Method;

public class Elementary {
    static final double[] EDGES = {
        0, -0.0, 1, -1, 2, -2, 0.5, 3, -3, 10, 0.1, 709.9, -745.5, 1e22, -1e300, Math.PI, Double.MIN_VALUE, Double.MAX_VALUE,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN,
        // Of all doubles, this is the closest to a multiple of pi/2.
        6381956970095103.0 * 0x1p797
    };

    static double[] fast(double x, double y) {
        return new double[] {Math.sin(x), Math.cos(x), Math.exp(x), Math.log(x), Math.pow(x, y), Math.pow(x, 2)};
    }

    static double[] strict(double x, double y) {
        return new double[] {
            StrictMath.sin(x), StrictMath.cos(x), StrictMath.exp(x), StrictMath.log(x), StrictMath.pow(x, y), x * x
        };
    }

    static long checksum(boolean compares) {
        long sum = 0;
        for (int i = 0; i < 700; i++) {
            boolean isEdge = i < EDGES.length * EDGES.length;
            double x = isEdge ? EDGES[i / EDGES.length] : i * 0.0137, y = EDGES[i % EDGES.length];
            double[] results = fast(x, y), expected = compares ? strict(x, y) : results;
            for (int at = 0; at < results.length; at++) {
                long bits = Double.doubleToLongBits(results[at]);
                if (Math.abs(bits - Double.doubleToLongBits(expected[at])) >>> 1 != 0) {
                    System.out.println("function " + at + " is off for " + x + " and " + y);
                }
                sum = sum * 31 + bits;
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        long first = checksum(true);
        for (int round = 0; round < 10; round++) System.out.println(checksum(false) == first);
        int roots = 0;
        for (int i = 1; i <= 5000; i++) roots += Math.pow(i / 7919.0, 0.5) == Math.sqrt(i / 7919.0) ? 1 : 0;
        System.out.println(roots);
        Method exp = Math.class.getMethod("exp", double.class);
        System.out.println(exp.invoke(null, 1.0).equals(Math.exp(1)) + " " + Math.pow(10, 15) + " " + Math.pow(-3, 31));
    }
}
