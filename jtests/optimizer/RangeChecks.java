// A check that was moved before its loop still throws in the right iteration, after the right stores.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.removed-range-check >= 3
// CHECK-STAT: rewrite.hoisted-load >= 1
// CHECK-STAT: rewrite.unrolled-loop >= 1
import java.util.Arrays;

public class RangeChecks {
    int[] data;
    int weight = 3;

    void up(int from, int to, int offset) {
        for (int i = from; i < to; i += 3) data[i + offset] = i * weight;
    }

    void down(int from, int to, int offset) {
        for (int i = from; i >= to; i--) data[offset - i] = i;
    }

    void scaled(int from, int to, int scale) {
        for (int i = from; i <= to; i++) data[i * scale + 1] += i;
    }

    String run(int which, int from, int to, int extra) {
        try {
            if (which == 0) up(from, to, extra);
            else if (which == 1) down(to, from, extra + to);
            else scaled(from, to, extra);
            return "done";
        } catch (ArrayIndexOutOfBoundsException e) {
            return e.getMessage();
        }
    }

    public static void main(String[] args) {
        int max = Integer.MAX_VALUE, min = Integer.MIN_VALUE;
        int[][] edges = {
            {5, 0, 900}, {0, 99, 1}, {0, 100, 1}, {0, 101, 0}, {-1, 50, 0}, {max - 50, max, 60 - max}, {min, min + 50, min},
            {0, 40, -1}, {0, 3, 1 << 30}, {0, 8, min}, {min, max, min},
        };
        RangeChecks checks = new RangeChecks();
        checks.data = new int[100];
        for (int round = 0; round < 900; round++) checks.run(round % 3, 0, 90, 1);
        for (int[] edge : edges) {
            for (int which = 0; which < 3; which++) {
                System.out.println(checks.run(which, edge[0], edge[1], edge[2]) + " " + Arrays.hashCode(checks.data));
            }
        }
    }
}
