import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** What the VM takes beside the heap. The argument names the case. */
public class Footprint {
    static long statusInMiB(String field) throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(it -> it.startsWith(field)).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) >> 10;
    }

    static int mappings() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/maps")).size();
    }

    /** Loads large classes and runs them until there is no room, then drops them and goes on. */
    static void metadata() throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Page"), type -> type.withFlags(ClassFile.ACC_PUBLIC)
                .withInterfaceSymbols(ClassDesc.of("java.lang.Runnable"))
                .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("run", MTD_void, ClassFile.ACC_PUBLIC, code -> {
                    for (int i = 0; i < 60_000; i++) code.nop();
                    code.return_();
                }));
        List<Runnable> pages = new ArrayList<>();
        for (int count : new int[] {3600, 10}) {
            try {
                while (pages.size() < count) {
                    var loader = new ClassLoader() { final Class<?> page = defineClass(null, bytes, 0, bytes.length); };
                    pages.add((Runnable) loader.page.getConstructor().newInstance());
                }
                pages.forEach(Runnable::run);
                System.out.println("ran " + count);
            } catch (OutOfMemoryError e) {
                pages.clear();
                System.out.println(e.getMessage());
            }
        }
    }

    /** Small classes that need large tables once they are linked, and then arrays of the library's classes. */
    static void tables() throws Exception {
        var loader = new ClassLoader() {
            Class<?> define(ClassDesc name, Consumer<ClassBuilder> content) {
                byte[] bytes = ClassFile.of().build(name, content);
                return defineClass(null, bytes, 0, bytes.length);
            }
        };
        List<ClassDesc> interfaces = IntStream.range(0, 100).mapToObj(number -> ClassDesc.of("I" + number)).toList();
        for (ClassDesc name : interfaces) {
            loader.define(name, type -> {
                type.withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_INTERFACE | ClassFile.ACC_ABSTRACT);
                for (int i = 0; i < 100; i++) type.withMethod("m" + i, MTD_void, ClassFile.ACC_PUBLIC | ClassFile.ACC_ABSTRACT, _ -> { });
            });
        }
        loader.define(ClassDesc.of("Base"), type -> type.withInterfaceSymbols(interfaces));
        for (int i = 0; i < 8000; i++) loader.define(ClassDesc.of("C" + i), type -> type.withSuperclass(ClassDesc.of("Base")));
        try {
            for (int i = 0; i < 8000; i++) Class.forName("C" + i, true, loader);
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
        try {
            Class<?> array = ArrayList.class;
            for (int i = 0; i < 255; i++) array = array.arrayType();
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
        Reference.reachabilityFence(loader);
    }

    /** Loaders that define nothing, and hidden classes that are refused. */
    static void loaders() throws Exception {
        byte[] refused = ClassFile.of().build(ClassDesc.of("Refused"), c -> c.withSuperclass(ClassDesc.of("java.lang.ApplicationShutdownHooks")));
        long before = statusInMiB("VmRSS");
        for (int i = 0; i < 300_000; i++) {
            Class.forName("java.lang.String", false, new ClassLoader() { });
            try {
                if (i % 4 == 0) MethodHandles.lookup().defineHiddenClass(refused, false);
            } catch (IllegalAccessError expected) {
                // The class never exists.
            }
        }
        System.out.println(statusInMiB("VmRSS") - before);
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "metadata" -> metadata();
            case "loaders" -> loaders();
            case "threads" -> {
                int before = mappings();
                for (int i = 0; i < 400; i++) Thread.ofPlatform().daemon().start(() -> { while (true) LockSupport.park(); });
                System.out.println((mappings() - before + 100) / 400);
            }
            case "tables" -> tables();
            case "writable" -> {
                for (int i = 0; i < 3; i++) Objects.requireNonNull(new byte[400 << 20]);
                System.gc();
                System.out.println(statusInMiB("VmData"));
            }
            default -> {
                List<byte[]> kept = new ArrayList<>();
                try {
                    while (true) kept.add(new byte[100_000]);
                } catch (OutOfMemoryError e) {
                    kept = null;
                    System.out.println(String.format(Locale.GERMANY, "%,d: %s", 1000, e.getMessage()));
                }
            }
        }
    }
}
