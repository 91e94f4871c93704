// Running out of memory can be caught, clears soft references first, and leaves the heap usable.
// flags: -Xmx24m
import java.lang.ref.SoftReference;

public class OutOfMemory {
    static void exhaust() {
        Object[] list = null;
        while (true) list = new Object[] {list, new long[20_000]};
    }

    public static void main(String[] args) {
        var soft = new SoftReference<>(new byte[1 << 20]);
        for (int round = 0; round < 2; round++) {
            try {
                exhaust();
            } catch (OutOfMemoryError e) {
                System.out.println(e.getMessage());
            }
        }
        System.out.println(soft.get());
        for (int length : new int[] {1 << 28, Integer.MAX_VALUE, 1 << 17}) {
            try {
                System.out.println(java.util.Arrays.hashCode(new long[length]));
            } catch (OutOfMemoryError e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
