import java.util.Arrays;

/** Bytes, hashing and bit operations: finds repeats in a text and takes a CRC of the tokens. */
public class Compression {
    static final int[] CRC = new int[256];

    static {
        for (int i = 0; i < CRC.length; i++) {
            int crc = i;
            for (int bit = 0; bit < 8; bit++) crc = crc >>> 1 ^ -(crc & 1) & 0xedb88320;
            CRC[i] = crc;
        }
    }

    static byte[] compress(byte[] input) {
        byte[] output = new byte[input.length * 2];
        int[] lastSeen = new int[1 << 12];
        int written = 0;
        for (int at = 0; at < input.length - 3; ) {
            int hash = (input[at] << 16 | input[at + 1] << 8 | input[at + 2]) * 0x9e3779b1 >>> 20;
            int earlier = lastSeen[hash], length = 0;
            lastSeen[hash] = at;
            while (earlier < at && length < 127 && at + length < input.length && input[earlier + length] == input[at + length]) length++;
            if (length < 4 || at - earlier > 0xffff) {
                output[written++] = input[at++];
            } else {
                output[written++] = (byte) (0x80 | length);
                output[written++] = (byte) (at - earlier >> 8);
                output[written++] = (byte) (at - earlier);
                at += length;
            }
        }
        return Arrays.copyOf(output, written);
    }

    public static void main(String[] args) throws Exception {
        byte[] text = Bench.prose(120_000).getBytes();
        Bench.run(args, () -> {
            int crc = -1;
            for (byte b : compress(text)) crc = CRC[(crc ^ b) & 0xff] ^ crc >>> 8;
            return (long) crc;
        });
    }
}
