// Fields marked @Contended lie a cache line away from their neighbours, and those of one group lie together.
// flags: --sun-misc-unsafe-memory-access=allow
// modes: interp
import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class Padding {
    @SuppressWarnings("removal")
    static long offset(String type, String field) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return ((Unsafe) instance.get(null)).objectFieldOffset(Class.forName(type).getDeclaredField(field));
    }

    public static void main(String[] args) throws Exception {
        System.out.println(offset("java.util.concurrent.atomic.Striped64$Cell", "value") > 128);
        String queue = "java.util.concurrent.ForkJoinPool$WorkQueue";
        System.out.println(offset(queue, "base") < 128);
        System.out.println(offset(queue, "top") - offset(queue, "base") > 128);
        System.out.println(Math.abs(offset(queue, "top") - offset(queue, "phase")) < 64);
    }
}
