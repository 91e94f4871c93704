// A loop that runs off its array has done exactly the iterations before the faulty one.
import java.util.Arrays;

public class Bounds {
    static void fill(int[] array, int from, int to, int scale, int offset) {
        for (int i = from; i < to; i++) array[i * scale + offset] += i + 1;
    }

    static void drain(int[] array, int from, int to) {
        for (int i = from; i >= to; i--) array[i]--;
    }

    static void attempt(int length, int from, int to, int scale, int offset) {
        int[] array = new int[length];
        try {
            if (scale == 0) drain(array, from, to);
            else fill(array, from, to, scale, offset);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }
        System.out.println(Arrays.toString(array));
    }

    public static void main(String[] args) {
        for (int i = 0; i < 300; i++) {
            fill(new int[10], 0, 10, 1, 0);
            drain(new int[10], 9, 0);
        }
        attempt(6, 0, 7, 1, 0);
        attempt(6, -1, 3, 1, 0);
        attempt(6, 0, 4, 2, 0);
        attempt(6, 0, 9, -1, 5);
        attempt(6, 0, 3, Integer.MIN_VALUE, 0);
        attempt(6, Integer.MAX_VALUE - 3, Integer.MAX_VALUE, 1, Integer.MIN_VALUE + 4);
        attempt(0, 5, 5, 1, 0);
        attempt(0, 0, 1, 1, 0);
        attempt(6, 5, -1, 0, 0);
        attempt(6, 6, 0, 0, 0);
        fill(null, 3, 3, 1, 0);
    }
}
