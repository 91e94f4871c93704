// Every int and long operator on every pair of edge values.
public class IntegerEdges {
    static final long[] EDGES = {
        0, 1, -1, 2, -2, 7, 31, 32, 33, 63, 64, 255, -128, 65536, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32,
        0x123456789abcdefL, Long.MAX_VALUE, Long.MIN_VALUE
    };

    static int ints(int op, int a, int b) {
        return switch (op) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a * b;
            case 3 -> b == 0 ? 0 : a / b;
            case 4 -> b == 0 ? 0 : a % b;
            case 5 -> a & b;
            case 6 -> a | b;
            case 7 -> a ^ b;
            case 8 -> a << b;
            case 9 -> a >> b;
            case 10 -> a >>> b;
            case 11 -> -a + ~b;
            default -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= 0 ? 8 : 0) | (a > b ? 16 : 0);
        };
    }

    static long longs(int op, long a, long b) {
        return switch (op) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a * b;
            case 3 -> b == 0 ? 0 : a / b;
            case 4 -> b == 0 ? 0 : a % b;
            case 5 -> a & b;
            case 6 -> a | b;
            case 7 -> a ^ b;
            case 8 -> a << b;
            case 9 -> a >> b;
            case 10 -> a >>> b;
            case 11 -> -a + ~b;
            default -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= 0 ? 8 : 0) | (a > b ? 16 : 0);
        };
    }

    public static void main(String[] args) {
        for (int op = 0; op <= 12; op++) {
            long narrow = 0, wide = 0;
            for (long a : EDGES) {
                for (long b : EDGES) {
                    narrow = Long.rotateLeft(narrow, 5) * 31 + ints(op, (int) a, (int) b);
                    wide = Long.rotateLeft(wide, 5) * 31 + longs(op, a, b);
                }
            }
            System.out.println(narrow);
            System.out.println(wide);
        }
    }
}
