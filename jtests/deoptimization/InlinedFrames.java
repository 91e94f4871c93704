// A cold branch three calls deep rebuilds every frame, with its locals and its half-evaluated expression.
// CHECK-RUN: warm
// CHECK-STAT: deopts >= 1
public class InlinedFrames {
    static int effects;

    static double inner(long n, float f) {
        effects++;
        if (n == 2500) return -f;
        return n * f;
    }

    static long middle(int n, Object tag) {
        long before = n * 7L;
        return before + (long) (0.5 + inner(n, 1.5f)) * tag.hashCode();
    }

    static long outer(int n, long[] out) {
        int[] local = {n};
        out[n & 1] += 3L * n - middle(n, "tag");
        return local[0] + out[0];
    }

    public static void main(String[] args) {
        long[] out = new long[2];
        long sum = 0;
        for (int n = 0; n < 3000; n++) {
            sum += outer(n, out);
            if (n % 500 == 0) System.out.println(sum);
        }
        System.out.println(effects);
    }
}
