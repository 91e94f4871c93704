// An object that level 4 code has as a constant lives as long as a frame runs that code, and no longer.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.WeakReference;

public class CodeConstants {
    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(int[].class));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static WeakReference<int[]> retarget(int value) {
        int[] array = {value};
        SITE.setTarget(MethodHandles.constant(int[].class, array));
        return new WeakReference<>(array);
    }

    static int read(Runnable meanwhile) throws Throwable {
        int[] array = (int[]) INVOKER.invokeExact();
        meanwhile.run();
        return array[0];
    }

    static void replaceAndCollect(boolean leavesStack) {
        retarget(-1);
        if (leavesStack) {
            Thread.yield();
        }
        System.gc();
    }

    static void round(int value) {
        WeakReference<int[]> old = retarget(value);
        // Enough kinds that the call is not inlined.
        Runnable[] others = {() -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}};
        try {
            int sum = 0;
            for (int i = 0; i < 20_000; i++) {
                sum += read(others[i % others.length]);
            }
            System.out.println(sum + " " + read(() -> replaceAndCollect(Thread.currentThread().isVirtual())));
        } catch (Throwable thrown) {
            throw new AssertionError(thrown);
        }
        System.gc();
        System.out.println("cleared " + old.refersTo(null));
    }

    public static void main(String[] args) throws InterruptedException {
        round(3);
        Thread.ofVirtual().start(() -> round(5)).join();
    }
}
