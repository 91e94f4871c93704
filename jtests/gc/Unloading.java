// isolated
// timeout: 60
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.function.IntSupplier;

/**
 * A class is unloaded once nothing can reach it, also when hot code has inlined it, and not before. An argument gives
 * the number of classes to load and drop afterwards.
 */
public class Unloading {
    /** A `Plugin` that compares itself with the one in its static final field. */
    static final byte[] PLUGIN = ClassFile.of().build(ClassDesc.of("Plugin"), plugin -> plugin
            .withInterfaceSymbols(ClassDesc.of("java.util.function.IntSupplier"))
            .withField("SELF", ConstantDescs.CD_Object, ClassFile.ACC_STATIC | ClassFile.ACC_FINAL)
            .withMethodBody("<clinit>", ConstantDescs.MTD_void, ClassFile.ACC_STATIC, code -> code
                    .new_(ClassDesc.of("Plugin")).dup()
                    .invokespecial(ClassDesc.of("Plugin"), "<init>", ConstantDescs.MTD_void)
                    .putstatic(ClassDesc.of("Plugin"), "SELF", ConstantDescs.CD_Object).return_())
            .withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC, code -> code
                    .aload(0).invokespecial(ConstantDescs.CD_Object, "<init>", ConstantDescs.MTD_void).return_())
            .withMethodBody("getAsInt", MethodTypeDesc.of(ConstantDescs.CD_int), ClassFile.ACC_PUBLIC, code -> code
                    .aload(0).getstatic(ClassDesc.of("Plugin"), "SELF", ConstantDescs.CD_Object)
                    .invokestatic(ClassDesc.of("Unloading"), "compare", MethodTypeDesc.of(
                            ConstantDescs.CD_int, ConstantDescs.CD_Object, ConstantDescs.CD_Object))
                    .ireturn()));

    static Throwable trace;
    static boolean tracing;

    public static int compare(Object one, Object other) {
        if (tracing) {
            trace = new Throwable();
        }
        return one == other ? 1 : 2;
    }

    static class Loader extends ClassLoader {
        Class<?> define() {
            return defineClass("Plugin", PLUGIN, 0, PLUGIN.length);
        }
    }

    static Class<?> define(boolean hidden) throws Exception {
        return hidden ? MethodHandles.lookup().defineHiddenClass(PLUGIN, false).lookupClass() : new Loader().define();
    }

    static IntSupplier make(Class<?> plugin) throws Exception {
        return (IntSupplier) plugin.getConstructor().newInstance();
    }

    static int sum(IntSupplier plugin, int times) {
        int sum = 0;
        for (int i = 0; i < times; i++) {
            sum += plugin.getAsInt();
        }
        return sum;
    }

    static Object holder;

    static Reference<Class<?>> use(boolean hidden, String heldBy) throws Exception {
        Class<?> plugin = define(hidden);
        IntSupplier instance = make(plugin);
        int total = 0;
        for (int i = 0; i < 100; i++) {
            total += sum(instance, 100);
        }
        tracing = true;
        System.out.print(heldBy + " " + (total + instance.getAsInt()));
        tracing = false;
        holder = switch (heldBy) {
            case "instance" -> instance;
            case "array" -> java.lang.reflect.Array.newInstance(plugin, 0, 0);
            case "loader" -> plugin.getClassLoader();
            case "method" -> plugin.getMethod("getAsInt");
            case "trace" -> trace;
            default -> null;
        };
        trace = null;
        return new WeakReference<>(plugin);
    }

    /** A pending compilation may hold a class for a moment. */
    static boolean dies(Reference<?> plugin, int attempts) throws Exception {
        for (int i = 0; i < attempts && !plugin.refersTo(null); i++) {
            Thread.sleep(i);
            System.gc();
        }
        return plugin.refersTo(null);
    }

    public static void main(String[] args) throws Exception {
        for (String heldBy : new String[] {"instance", "array", "method", "loader", "trace"}) {
            Reference<Class<?>> plugin = use(false, heldBy);
            System.out.print(" " + dies(plugin, 2));
            if (heldBy.equals("trace")) {
                System.out.print(" " + ((Throwable) holder).getStackTrace()[1].getClassName());
            }
            holder = null;
            System.out.println(" " + dies(plugin, 100));
        }
        for (String heldBy : new String[] {"instance", "array"}) {
            Reference<Class<?>> plugin = use(true, heldBy);
            System.out.print(" " + dies(plugin, 2));
            holder = null;
            System.out.println(" " + dies(plugin, 100));
        }
        System.out.println(" " + dies(use(true, "loader"), 100));
        long total = 0;
        for (int i = args.length > 0 ? Integer.parseInt(args[0]) : 100; i > 0; i--) {
            total += sum(make(define(i % 4 == 0)), 50);
        }
        System.out.println(total);
    }
}
