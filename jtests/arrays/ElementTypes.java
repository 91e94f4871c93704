// Stores narrow and loads extend according to the element type, and neighbours are left alone.
import java.util.Arrays;

public class ElementTypes {
    public static void main(String[] args) {
        boolean[] booleans = new boolean[5];
        byte[] bytes = new byte[5];
        char[] chars = new char[5];
        short[] shorts = new short[5];
        int[] ints = new int[5];
        long[] longs = new long[5];
        float[] floats = new float[5];
        double[] doubles = new double[5];
        String[] strings = new String[5];
        for (int round = 0; round < 20; round++) {
            int at = 1 + round % 3, value = round * -1234567;
            booleans[at] ^= value % 2 == 0;
            bytes[at] += value;
            chars[at] += value;
            shorts[at] += value;
            ints[at] += bytes[at] + chars[at] + shorts[at];
            longs[at] += (long) ints[at] << 30;
            floats[at] += longs[at];
            doubles[at] -= floats[at] / 3;
            strings[at] = round % 2 == 0 ? null : "odd";
        }
        Object[] all = {booleans, bytes, shorts, ints, longs, floats, doubles, strings};
        System.out.println(Arrays.deepToString(all));
        System.out.println(Arrays.hashCode(chars));
        for (Object array : all) System.out.println(array.getClass().getName());
        System.out.println(Arrays.equals(longs, longs.clone()) && Arrays.equals(strings, strings.clone()));
    }
}
