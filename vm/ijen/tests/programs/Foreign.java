import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Calls the C library and natives.c through the foreign function API, and is called back. */
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final StructLayout PAIR = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_LONG);

    static MethodHandle down(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        var lookup = SymbolLookup.loaderLookup().or(LINKER.defaultLookup());
        return LINKER.downcallHandle(lookup.findOrThrow(name), descriptor, options);
    }

    static MemorySegment up(String name, FunctionDescriptor descriptor, Arena arena) throws Exception {
        var target = MethodHandles.lookup().findStatic(Foreign.class, name, descriptor.toMethodType());
        return LINKER.upcallStub(target, descriptor, arena);
    }

    static MemorySegment step(MemorySegment pair) {
        System.gc();
        pair.set(JAVA_DOUBLE, 0, pair.get(JAVA_DOUBLE, 0) * 3);
        pair.set(JAVA_LONG, 8, pair.get(JAVA_LONG, 8) - 1);
        return pair;
    }

    static long weigh(long a, long b, long c, long d, long e, long f, int g, float h) {
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 100 * g + (long) (1000 * h);
    }

    static void elsewhere() {
        System.out.println("daemon: " + Thread.currentThread().isDaemon());
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("natives");
        try (Arena arena = Arena.ofShared()) {
            var strlen = down("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true));
            System.out.println((long) strlen.invokeExact(MemorySegment.ofArray(new byte[] {1, 2, 3, 0}).asSlice(1)));

            var print = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
            var text = arena.allocate(64);
            down("snprintf", print, Linker.Option.firstVariadicArg(3))
                    .invoke(text, 64L, arena.allocateFrom("%.2f %d %d %d %d"), 2.5, 1, 2, 3, -4);
            System.out.println(text.getString(0));

            var state = arena.allocate(Linker.Option.captureStateLayout());
            var fail = down("fail_with", FunctionDescriptor.of(JAVA_BYTE, JAVA_INT), Linker.Option.captureCallState("errno"));
            System.out.println((byte) fail.invokeExact(state, 42) + " " + state.get(JAVA_INT, 0));

            var pair = arena.allocate(PAIR);
            pair.set(JAVA_DOUBLE, 0, 0.5);
            var twice = down("twice", FunctionDescriptor.of(PAIR, ADDRESS, PAIR));
            var result = (MemorySegment) twice.invoke(arena, up("step", FunctionDescriptor.of(PAIR, PAIR), arena), pair);
            System.out.println(result.get(JAVA_DOUBLE, 0) + " " + result.get(JAVA_LONG, 8));

            var many = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_FLOAT);
            System.out.println(down("spill", FunctionDescriptor.of(JAVA_LONG, ADDRESS)).invoke(up("weigh", many, arena)));
            down("on_thread", FunctionDescriptor.ofVoid(ADDRESS)).invoke(up("elsewhere", FunctionDescriptor.ofVoid(), arena));
        }
    }
}
