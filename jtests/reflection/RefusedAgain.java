// A loader can be refused the same large class any number of times, and still define others.
// modes: interp
// timeout: 60
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;

public class RefusedAgain extends ClassLoader {
    static byte[] large(String name, String superclass) {
        return ClassFile.of().build(ClassDesc.of(name), large -> {
            large.withSuperclass(ClassDesc.of(superclass));
            for (char letter = 'a'; letter < 'q'; letter++) {
                large.constantPool().utf8Entry(String.valueOf(letter).repeat(65_000));
            }
        });
    }

    String define(byte[] bytes, int times) {
        String outcome = null;
        for (int i = 0; i < times; i++) {
            try {
                outcome = defineClass(null, bytes, 0, bytes.length).getName();
            } catch (LinkageError e) {
                outcome = e.getClass().getName();
            }
        }
        return outcome;
    }

    public static void main(String[] args) {
        RefusedAgain loader = new RefusedAgain();
        System.out.println(loader.define(large("Duplicate", "java.lang.Object"), 1100));
        System.out.println(loader.define(large("Intruder", "java.lang.ApplicationShutdownHooks"), 1100));
        System.out.println(loader.define(large("Child", "Duplicate"), 1));
    }
}
