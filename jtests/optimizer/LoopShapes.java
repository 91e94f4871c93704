// Loops that are peeled, unswitched or left without a poll, and the values that leave them by each exit.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.unswitched-loop >= 2
// CHECK-STAT: rewrite.peeled-loop >= 2
// CHECK-STAT: rewrite.removed-poll >= 2
// CHECK-STAT: rewrite.rotated-loop >= 2
public class LoopShapes {
    static int visits;

    static long eitherWay(int[] values, boolean squares, int stop) {
        long sum = 0;
        int last = -1;
        for (int value : values) {
            last = squares ? value * value : 100 / (value | 1);
            if (last == stop) return -sum;
            if (squares) sum += last; else sum ^= last + 3;
        }
        return sum * 31 + last;
    }

    static int nested(int[][] rows, int mode) {
        int total = 0;
        for (int[] row : rows) {
            int best = 0;
            for (int value : row) {
                if (mode > 0) best = Math.max(best, value); else best -= value / 3;
            }
            try {
                total += 1000 / best;
            } catch (ArithmeticException e) {
                total += best + 1;
            }
        }
        return total;
    }

    static long firstIsSpecial(int[] values) {
        boolean first = true;
        long hash = 0;
        for (int value : values) {
            if (first) hash = 1000L / (value | 1); else hash = hash * 7 + value;
            first = false;
            visits++;
        }
        return first ? -1 : hash;
    }

    static int leavesAtOnce(int[] values, boolean once) {
        int sum = 0;
        for (int value : values) {
            sum = sum * 3 + value;
            if (once) break;
        }
        return sum;
    }

    static int mostlyShort(int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) hash = hash * 31 + i % 7 + i / 10;
        return hash;
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int round = 0; round < 600; round++) {
            int[] values = new int[round < 500 ? 30 : round % 5];
            for (int i = 0; i < values.length; i++) values[i] = (i * 7 + round) % 50 - 5;
            hash = hash * 31 + eitherWay(values, round % 2 == 0, round % 9 == 0 ? 4 : 7777);
            hash = hash * 31 + nested(new int[][] {values, values}, round % 3 - 1) + firstIsSpecial(values);
            hash = hash * 31 + leavesAtOnce(values, round % 4 == 0) + mostlyShort(round, round == 550 ? 300_000 : round + 9);
            if (round % 50 == 49) System.out.println(hash + visits);
        }
    }
}
