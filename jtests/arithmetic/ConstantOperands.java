// Division, multiplication and shifts by constants, which compilers turn into other instructions.
public class ConstantOperands {
    static int[] ints(int x) {
        return new int[] {
            x / 1, x / -1, x / 2, x / -2, x / 3, x / 7, x / -7, x / 10, x / 641, x / 1024, x / Integer.MAX_VALUE,
            x / Integer.MIN_VALUE, x % 1, x % -1, x % 2, x % -8, x % 3, x % 1000, x % Integer.MIN_VALUE, x * 0, x * -1,
            x * 3, x * 9, x * 31, x * -16, x * Integer.MIN_VALUE, x << 32, x << -1, x >> 33, x >>> 32, x >>> -4,
            x << 24 >> 24, x << 16 >>> 16, x >> 20 >> 20, x << 20 << 20, x - Integer.MIN_VALUE, x + 1 > x ? 1 : 0
        };
    }

    static long[] longs(long x) {
        return new long[] {
            x / 1, x / -1, x / 2, x / -4, x / 3, x / 7, x / -10, x / (1L << 32), x / 1000000007L, x / Long.MAX_VALUE,
            x / Long.MIN_VALUE, x % -1, x % 2, x % 7, x % (1L << 40), x % Long.MIN_VALUE, x * 5, x * 0x80000000L,
            x * 0x100000001L, x << 64, x << 32, x >> -1, x >>> 65, x & 0xffffffffL, x & 0x80000000L, x | 0x80000000,
            x + 0x80000000L, x - Integer.MIN_VALUE, (int) x, (int) x + 1L, (long) ((int) x + 1), x < 0x80000000L ? 1 : 0
        };
    }

    public static void main(String[] args) {
        for (long centre : new long[] {0, 1024, -641, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 40, Long.MAX_VALUE}) {
            for (long x = centre - 3; x != centre + 4; x++) {
                long sum = 0;
                for (int value : ints((int) x)) sum = sum * 33 + value;
                for (long value : longs(x)) sum = Long.rotateLeft(sum, 7) + value;
                System.out.println(sum);
            }
        }
    }
}
