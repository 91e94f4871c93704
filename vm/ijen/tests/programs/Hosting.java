import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;

/** What C code may do around Java code without disturbing it. The argument names the case. */
public class Hosting {
    static volatile double tiny = Double.MIN_VALUE;
    static volatile Object sink;
    static int count;

    static native boolean callWithFastMath(long upcall);
    static native void callAtThreadExit(long upcall);
    static native void hold(int[] array, int value);
    static native void awaitHolder();
    static native void releaseHolder();

    static void showArithmetic(int place) { System.out.println(place + ": " + (tiny * 2 > 0)); }

    // A negative argument deoptimizes these.
    static void first(int x) { if (x < 0) count--; else count++; }
    static void last(int x) { if (x < 0) count--; else count++; }

    static long upcall(String name) throws Exception {
        MethodHandle target = MethodHandles.lookup().findStatic(Hosting.class, name, MethodType.methodType(void.class, int.class));
        return Linker.nativeLinker().upcallStub(target, FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT), Arena.global()).address();
    }

    static void arithmetic() throws Exception {
        showArithmetic(0);
        System.out.println(callWithFastMath(upcall("showArithmetic")));
        Thread.ofPlatform().start(() -> showArithmetic(3)).join();
    }

    static void threadExit() throws Exception {
        int threads = Thread.getAllStackTraces().size();
        for (long upcall : new long[] {0, upcall("last")}) {
            for (int i = 0; i < 50_000; i++) {
                first(i);
                last(i);
            }
            callAtThreadExit(upcall);
        }
        System.out.println(count + ", " + (Thread.getAllStackTraces().size() - threads) + " threads left");
    }

    /** Collections go on, and the process can end, while other threads are in critical regions. */
    static void critical() throws Exception {
        List<Thread> holders = new ArrayList<>();
        List<int[]> arrays = new ArrayList<>();
        for (int length : new int[] {2, 3 << 20, 1000, 50_000, 2}) {
            int[] array = new int[length];
            array[0] = length;
            arrays.add(array);
            for (int i = 0; i < 4000 * holders.size(); i++) sink = new byte[1000];
            holders.add(Thread.ofPlatform().daemon().start(() -> hold(array, 7)));
            awaitHolder();
            for (int i = 0; i < 100_000; i++) sink = new byte[1000];
            if (holders.size() % 2 == 0) System.gc();
        }
        holders.forEach(holder -> releaseHolder());
        for (Thread holder : holders) holder.join();
        System.gc();
        arrays.forEach(array -> System.out.println(array[1]));
        Thread.ofPlatform().daemon().start(() -> hold(new int[2], 0));
        awaitHolder();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("hosting");
        switch (args[0]) {
            case "arithmetic" -> arithmetic();
            case "thread-exit" -> threadExit();
            default -> critical();
        }
    }
}
