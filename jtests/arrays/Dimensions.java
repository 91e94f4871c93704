// Arrays of arrays: partial allocation, zero and negative lengths, and their place among the types.
import java.io.Serializable;
import java.util.Arrays;

public class Dimensions {
    static void allocate(int a, int b, int c) {
        try {
            System.out.println(Arrays.deepToString(new long[a][b][c]));
            System.out.println(Arrays.deepToString(new String[a][b][]));
        } catch (NegativeArraySizeException e) {
            System.out.println(e);
        }
    }

    static int kinds(Object o) {
        return (o instanceof Object[] ? 1 : 0) | (o instanceof Object[][] ? 2 : 0) | (o instanceof int[] ? 4 : 0)
                | (o instanceof Cloneable[] ? 8 : 0) | (o instanceof Serializable ? 16 : 0)
                | (o instanceof Comparable<?>[] ? 32 : 0) | (o instanceof Number[][] ? 64 : 0);
    }

    static void store(Object[] array, Object value) {
        try {
            array[0] = value;
            System.out.println("stored");
        } catch (ArrayStoreException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) {
        allocate(2, 1, 2);
        allocate(2, 0, 2);
        allocate(0, 3, -1);
        allocate(-5, 1, 1);
        Object[] values = {null, "", new int[0], new int[1][1], new String[1], new Integer[1][], new Runnable[1], new Object[1]};
        for (Object value : values) System.out.println(kinds(value));
        for (Object array : values) {
            if (array instanceof Object[] objects) for (Object value : values) store(objects, value);
        }
    }
}
