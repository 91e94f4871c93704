// The library's loops that become kernels, at every length around a word's and a vector's.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.intrinsic >= 10
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class Kernels {
    static final Class<?>[] CLASSES = {Object.class, int.class, Runnable.class, Runnable[].class, String[][].class, CRC32.class, Integer.class};

    static int depth(Class<?> type) {
        return type == null ? 0 : 1 + depth(type.getSuperclass());
    }

    static long checksum(Checksum checksum, byte[] bytes, int split) {
        checksum.update(bytes, 0, split);
        checksum.update(bytes, split, bytes.length - split);
        checksum.update(split * 37);
        return checksum.getValue();
    }

    static int compare(String a, String b) {
        return (a.equals(b) ? 1 : 0) + ("abcde".equals(b) ? 2 : 0) + (b.equals("abc") ? 4 : 0) + 8 * a.compareTo(b);
    }

    static long strings(char[] chars, int odd, char other) {
        String plain = new String(chars);
        if (odd < chars.length) chars[odd] = other;
        String changed = new String(chars);
        long hash = compare(plain, changed) + 31L * compare(plain, plain.substring(0, odd)) + changed.hashCode();
        hash = hash * 31 + changed.indexOf(other) + 100 * plain.indexOf(changed.substring(odd / 2, odd));
        return hash * 31 + Arrays.hashCode(changed.toCharArray()) + US_ASCII.encode(CharBuffer.wrap(chars)).hashCode();
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int round = 0; round < 1500; round++) {
            int length = round % 75, odd = round * 7 / 75 % (length + 1);
            char[] chars = new char[length];
            byte[] bytes = new byte[length];
            short[] shorts = new short[length];
            int[] ints = new int[length];
            for (int i = 0; i < length; i++) {
                chars[i] = (char) ('a' + i % 26);
                bytes[i] = (byte) (shorts[i] = (short) (ints[i] = (i + round) * 0x9e3779b1));
            }
            hash = hash * 31 + strings(chars, odd, "\0#\u00e9\u0161".charAt(round % 4));
            hash = hash * 31 + Arrays.hashCode(bytes) + Arrays.hashCode(shorts) + Arrays.hashCode(ints);
            hash = hash * 31 + checksum(new CRC32(), bytes, odd) + checksum(new CRC32C(), bytes, odd);
            hash = hash * 31 + depth(CLASSES[round % CLASSES.length]);
            if (round % 150 == 149) System.out.println(hash);
        }
    }
}
