// The integer methods of the library that JVMs replace by instructions.
import java.util.function.LongBinaryOperator;

public class Intrinsics {
    static final long[] EDGES = {0, 1, -1, 5, 64, 0xff00, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE};

    static void check(String name, LongBinaryOperator operator) {
        long sum = 0;
        int failures = 0;
        for (long a : EDGES) {
            for (long b : EDGES) {
                try {
                    sum = Long.rotateLeft(sum, 3) * 31 + operator.applyAsLong(a, b);
                } catch (ArithmeticException e) {
                    failures++;
                }
            }
        }
        System.out.println(new StringBuilder(name).append(' ').append(sum).append(' ').append(failures));
    }

    public static void main(String[] args) {
        check("counts", (a, b) -> Long.bitCount(a) + 100 * Long.numberOfLeadingZeros(a) + 10000 * Long.numberOfTrailingZeros(b));
        check("int counts", (a, b) -> Integer.bitCount((int) a) + 100 * Integer.numberOfLeadingZeros((int) a)
                + 10000 * Integer.numberOfTrailingZeros((int) b));
        check("reverse", (a, b) -> Long.reverse(a) + Long.reverseBytes(b) + Integer.reverse((int) b) + Integer.reverseBytes((int) a)
                + Short.reverseBytes((short) a) + Character.reverseBytes((char) b));
        check("rotate", (a, b) -> Long.rotateRight(a, (int) b) + Integer.rotateLeft((int) a, (int) b));
        check("order", (a, b) -> Math.min(a, b) - Math.max((int) a, (int) b) + Math.abs(a) + Math.abs((int) b)
                + Long.compareUnsigned(a, b) + 3 * Integer.compareUnsigned((int) a, (int) b));
        check("high", (a, b) -> Math.multiplyHigh(a, b) * 3 + Math.unsignedMultiplyHigh(a, b));
        check("unsigned", (a, b) -> Long.divideUnsigned(a, b) + Long.remainderUnsigned(a, b));
        check("int unsigned", (a, b) -> Integer.divideUnsigned((int) a, (int) b) + Integer.remainderUnsigned((int) a, (int) b));
        check("floor", (a, b) -> Math.floorDiv(a, b) + Math.floorMod((int) a, (int) b));
        check("addExact", (a, b) -> Math.addExact(a, b) + Math.subtractExact((int) a, (int) b));
        check("multiplyExact", (a, b) -> Math.multiplyExact(a, b) + Math.multiplyExact((int) a, (int) b));
        check("negateExact", (a, b) -> Math.negateExact(a) + Math.incrementExact((int) b));
    }
}
