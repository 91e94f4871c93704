// Types with hundreds of supertypes are cheap, and every test among them has the right answer.
// modes: interp tier4
// timeout: 60
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Array;
import java.util.*;

public class DeepTypes extends ClassLoader {
    Class<?> define(byte[] bytes) {
        return defineClass(null, bytes, 0, bytes.length);
    }

    static long countSubtypes(List<Class<?>> types) {
        long count = 0;
        for (Class<?> one : types) {
            for (int i = 0; i < types.size(); i += 7) count += types.get(i).isAssignableFrom(one) ? i : 0;
        }
        return count;
    }

    public static void main(String[] args) {
        List<Class<?>> arrays = new ArrayList<>();
        for (Class<?> type : new Class<?>[] {int.class, String.class, Thread.class, Runnable.class, Object.class}) {
            for (int i = 0; i < 255; i++) arrays.add(type = type.arrayType());
            System.out.println(Array.newInstance(type.componentType(), 0) instanceof Cloneable[][][][][][][][][][]);
        }
        System.out.println(countSubtypes(arrays));

        DeepTypes loader = new DeepTypes();
        List<Class<?>> chain = new ArrayList<>();
        for (int i = 0; i < 1300; i++) {
            ClassDesc parent = ClassDesc.of(i == 0 ? "java.lang.Object" : "Link" + (i - 1)), face = ClassDesc.of("Face" + i);
            chain.add(loader.define(ClassFile.of().build(face, c -> c.withFlags(ClassFile.ACC_INTERFACE | ClassFile.ACC_ABSTRACT))));
            chain.add(loader.define(ClassFile.of().build(ClassDesc.of("Link" + i), c -> c.withSuperclass(parent).withInterfaceSymbols(face))));
        }
        System.out.println(countSubtypes(chain));
    }
}
