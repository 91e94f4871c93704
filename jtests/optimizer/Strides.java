// An index with a variable stride needs no checks, until the stride leads backwards, wraps around or overruns.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.strided-range-check >= 4
import java.util.Arrays;

public class Strides {
    static void backwards(int[] values, int first, int end, int stride) {
        for (int i = first; i < end; i += stride) values[i] += i;
    }

    static void wraps(int[] values, int first, int last, int stride) {
        for (int i = first; i <= last; i += stride) values[i - 1] ^= i;
    }

    static void overruns(int[] values, int first, int last, int stride) {
        for (int i = first; i <= last; i += stride) values[i + 1] -= i;
    }

    static void startsEarly(int[] values, int first, int end, int stride) {
        for (int i = first; i < end; i += stride) values[2 * i - 1] += 3;
    }

    public static void main(String[] args) {
        int[] values = new int[100];
        for (int round = 0; round < 400; round++) {
            boolean isOdd = round == 300 || round == 350;
            for (int kind = 0; kind < 4; kind++) {
                try {
                    switch (kind) {
                        case 0 -> backwards(values, 20, round % 101, isOdd ? -3 : 1 + round % 3);
                        case 1 -> wraps(values, 5, 100, isOdd ? Integer.MAX_VALUE - 2 : 1 + round % 4);
                        case 2 -> overruns(values, 0, isOdd ? 99 : 98, 1 + round % 2);
                        default -> startsEarly(values, isOdd ? 0 : 1, 51, 1 + round % 2);
                    }
                } catch (ArrayIndexOutOfBoundsException e) {
                    System.out.println(e.getMessage());
                }
            }
            if (round % 50 == 0) System.out.println(Arrays.hashCode(values));
        }
    }
}
