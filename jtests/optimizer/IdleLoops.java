// A loop that only counts gives the same values when its iterations are skipped, also where a counter wraps around.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.skipped-loop >= 5
public class IdleLoops {
    static final int MIN = Integer.MIN_VALUE, MAX = Integer.MAX_VALUE;

    static long up(int from, int to, long by) {
        long sum = 5;
        int i = from;
        for (; i < to; i++) sum += by;
        return sum * 31 + i;
    }

    static long downInclusive(int from, int to, int by) {
        int product = 0, i = from;
        for (; i >= to; i -= 3) product += by;
        return product * 31L + i;
    }

    static long testedLast(int from, int to) {
        int count = 0, i = from;
        do {
            count++;
            i += 7;
        } while (i <= to);
        return count * 31L + i;
    }

    static long untilItWraps(int from, int floor) {
        int count = 0, i = from;
        for (; i > floor; i += 1 << 26) count += 3;
        return count * 31L + i;
    }

    static long twoExits(int from, int to, int stop) {
        int i = from, j = 0;
        for (; i < to; i++, j -= 2) {
            if (j + 1 < stop) return -i;
        }
        return j * 31L + i;
    }

    public static void main(String[] args) {
        long[] sums = new long[5];
        for (int round = 0; round < 40; round++) {
            for (int from : new int[] {MIN + 100, -50, 0, 9, MAX - 100}) {
                for (int length : new int[] {-9, -1, 0, 1, 2, 3, 7, 8, 60}) {
                    long[] results = {
                        up(from, from + length, 1L << 40 | round), downInclusive(from, from - length, MAX - round),
                        testedLast(from, from + length), untilItWraps(from, length), twoExits(from, from + length, -round),
                    };
                    for (int at = 0; at < sums.length; at++) sums[at] = sums[at] * 33 + results[at];
                }
            }
        }
        System.out.println(java.util.Arrays.toString(sums));
    }
}
