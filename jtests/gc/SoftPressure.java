// Soft references that nobody reads give way when the heap is nearly full, before the program does little but collect.
// One that is in use stays.
// flags: -Xmx64m -XX:SoftRefLRUPolicyMSPerMB=1
// modes: interp default
import java.lang.ref.*;
import java.util.*;

public class SoftPressure {
    public static void main(String[] args) {
        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (long bytes = 0; bytes < Runtime.getRuntime().maxMemory() * 7 / 10; bytes += 10_000) {
            cache.add(new SoftReference<>(new byte[10_000]));
        }
        SoftReference<Object> used = new SoftReference<>(new Object());
        for (int round = 0; round < 500 && !cache.getLast().refersTo(null); round++) {
            used.get();
            System.gc();
        }
        System.out.println("unused are cleared: " + cache.stream().allMatch(entry -> entry.refersTo(null)));
        System.out.println("used is kept: " + (used.get() != null));
    }
}
