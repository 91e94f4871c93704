// flags: -Xmx128m
// modes: interp tier4
import java.util.zip.Deflater;

/** While one thread compresses an old array, the garbage below that array is no reason to run out of memory. */
public class CriticalGarbage {
    static volatile byte[] input = new byte[9 << 20], big;

    public static void main(String[] args) throws Exception {
        Thread.ofPlatform().daemon().start(CriticalGarbage::compress);
        for (int round = 0; round < 150; round++) {
            big = null;
            big = new byte[50 << 20];
            input = new byte[9 << 20];
            Thread.sleep(1);
        }
        System.out.println(big.length + input.length);
    }

    static void compress() {
        Deflater deflater = new Deflater(1);
        byte[] output = new byte[1 << 16];
        while (true) {
            deflater.reset();
            deflater.setInput(input, 0, 100_000);
            deflater.finish();
            deflater.deflate(output);
            Thread.yield();
        }
    }
}
