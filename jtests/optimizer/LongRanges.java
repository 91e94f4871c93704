// Copies, searches and checksums of long ranges go in pieces. What lies on the border of two pieces is handled too.
// modes: tier1 tier4 warm deopt
// ijen-flags: -Xbatch
// timeout: 60
import java.lang.foreign.*;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.zip.*;

public class LongRanges {
    static final int MIB = 1 << 20;

    static long search(byte[] plain, int at) {
        byte[] marked = plain.clone();
        marked[at - 1] = 'x';
        marked[at] = 'y';
        marked[at + 1] = (byte) 0xE9;
        String text = new String(marked, StandardCharsets.ISO_8859_1);
        long sum = Arrays.mismatch(plain, marked) + 3L * text.indexOf('y') + 5L * text.indexOf("xy") + 7L * text.indexOf("xz");
        sum += text.equals(new String(plain, StandardCharsets.ISO_8859_1)) ? 1 : 0;
        sum += new String(marked, StandardCharsets.UTF_8).indexOf('\uFFFD');
        char[] chars = text.toCharArray();
        sum += Arrays.hashCode(chars) + new String(chars).hashCode();
        chars[at + 1] = '\u20AC';
        return sum + new String(chars).hashCode();
    }

    static long digest(byte[] bytes) {
        long sum = Arrays.hashCode(bytes);
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C()}) {
            checksum.update(bytes, 1, bytes.length - 1);
            sum = sum * 31 + checksum.getValue();
        }
        byte[] text = Base64.getEncoder().encode(bytes);
        return sum + Arrays.hashCode(text) + (Arrays.equals(bytes, Base64.getDecoder().decode(text)) ? 1 : 0);
    }

    static long shift(byte[] bytes) {
        byte[] copy = bytes.clone();
        System.arraycopy(copy, 0, copy, 3, copy.length - 3);
        System.arraycopy(copy, 7, copy, 0, copy.length - 7);
        MemorySegment segment = MemorySegment.ofArray(copy);
        MemorySegment.copy(segment, 0, segment, 5, copy.length - 5);
        MemorySegment.copy(segment, ValueLayout.JAVA_INT_UNALIGNED, 0,
                segment, ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN), 8, copy.length / 4 - 2);
        segment.asSlice(copy.length / 2).fill((byte) 3);
        Object[] objects = new Object[bytes.length / 4];
        for (int i = 0; i < objects.length; i += 61) objects[i] = i;
        System.arraycopy(objects, 0, objects, 1, objects.length - 1);
        return Arrays.hashCode(copy) + 31L * Arrays.hashCode(objects.clone());
    }

    static long all(int length, int at) {
        byte[] plain = new byte[length], noise = new byte[length];
        Arrays.fill(plain, (byte) 'a');
        for (int i = 0; i < length; i++) noise[i] = (byte) (i * i >>> 7);
        return search(plain, at) ^ digest(noise) ^ shift(noise);
    }

    public static void main(String[] args) {
        for (int at : new int[] {MIB - 1, MIB, 2 * MIB + 1, MIB / 2}) {
            long sum = 0;
            for (int i = 0; i < 2500; i++) sum += all(100, 20 + i % 70);
            System.out.println(sum + " " + all(2 * MIB + 77, at));
        }
    }
}
