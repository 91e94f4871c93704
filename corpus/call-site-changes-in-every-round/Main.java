import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** Under -Xbatch, HotSpot waits for a compilation in each round. That is slow, but no hang. */
public class Main {
    static final MethodHandle[] TARGETS = {MethodHandles.constant(int.class, 1), MethodHandles.constant(int.class, 2)};
    static final MutableCallSite SITE = new MutableCallSite(TARGETS[0]);
    static final MethodHandle CALL = SITE.dynamicInvoker();

    static int call() throws Throwable {
        return (int) CALL.invokeExact();
    }

    public static void main(String[] args) throws Throwable {
        long sum = 0;
        for (int round = 0; round < 50_000; round++) {
            SITE.setTarget(TARGETS[round & 1]);
            sum += call();
        }
        System.out.println(sum);
    }
}
