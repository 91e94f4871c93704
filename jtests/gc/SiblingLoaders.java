// Code that has inlined two plug-ins, with their constants, keeps neither of them loaded.
// ijen-flags: -Xbatch
// modes: tier4 warm default
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.ref.WeakReference;
import java.util.function.IntSupplier;

public class SiblingLoaders {
    /** static final Plugin SELF = new Plugin(); int count; public int getAsInt() { return SELF.count++; } */
    static IntSupplier plugin() throws Exception {
        ClassDesc self = ClassDesc.of("Plugin");
        byte[] bytes = ClassFile.of().build(self, c -> c.withFlags(ClassFile.ACC_PUBLIC)
            .withInterfaceSymbols(ClassDesc.of("java.util.function.IntSupplier"))
            .withField("SELF", self, ClassFile.ACC_STATIC | ClassFile.ACC_FINAL).withField("count", CD_int, 0)
            .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC, b -> b.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
            .withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC,
                b -> b.new_(self).dup().invokespecial(self, INIT_NAME, MTD_void).putstatic(self, "SELF", self).return_())
            .withMethodBody("getAsInt", MethodTypeDesc.of(CD_int), ClassFile.ACC_PUBLIC,
                b -> b.getstatic(self, "SELF", self).dup().getfield(self, "count", CD_int).dup_x1().iconst_1().iadd()
                    .putfield(self, "count", CD_int).ireturn()));
        var loader = new ClassLoader() {
            Class<?> define() { return defineClass("Plugin", bytes, 0, bytes.length); }
        };
        return (IntSupplier) loader.define().getConstructor().newInstance();
    }

    static final IntSupplier[] PLUGINS = new IntSupplier[2];

    static int call(IntSupplier plugin) { return plugin.getAsInt(); }

    static void work() {
        for (int i = 0; i < 40_000; i++) call(PLUGINS[i & 1]);
    }

    public static void main(String[] args) throws Exception {
        for (int dropped = 0; dropped < 2; dropped++) {
            PLUGINS[0] = plugin();
            PLUGINS[1] = plugin();
            work();
            System.gc();
            work();
            var loader = new WeakReference<>(PLUGINS[dropped].getClass().getClassLoader());
            PLUGINS[dropped] = PLUGINS[1 - dropped];
            System.gc();
            System.out.println("unloaded: " + loader.refersTo(null));
            work();
            System.out.println(PLUGINS[0].getAsInt());
        }
    }
}
