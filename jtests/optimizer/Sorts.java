// Sorting becomes a kernel: parts of arrays, runs, and an array that the library must partition first.
// CHECK-RUN: -Xbatch -XX:CompileThresholdScaling=0.02 -XX:+PrintInlining
// CHECK: DualPivotQuicksort::sort .*\(intrinsic\)
import java.util.Arrays;
import java.util.Random;

public class Sorts {
    static long sorts(Random random, int length, int run) {
        int[] ints = new int[length];
        long[] longs = new long[length];
        for (int i = 0; i < length; i++) {
            longs[i] = run > 0 ? i % run - 3 : random.nextLong() >> random.nextInt(64);
            ints[i] = (int) longs[i];
        }
        Arrays.sort(ints, length / 7, length - length / 9);
        Arrays.sort(longs, length / 9, length - length / 7);
        return Arrays.hashCode(ints) * 31L + Arrays.hashCode(longs);
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        long hash = 0;
        for (int round = 0; round < 600; round++) {
            hash = hash * 31 + sorts(random, round % 400, round % 3 * 20);
            if (round % 100 == 99) System.out.println(hash);
        }
        System.out.println(sorts(random, 50_000, 0));
    }
}
