// One class file defined by two loaders, and as a hidden class, gives distinct classes with their own statics.
// isolated
import java.lang.invoke.MethodHandles;
import java.util.function.IntSupplier;

public class Loaders {
    public static class Counter implements IntSupplier {
        static int count;

        public int getAsInt() { return ++count; }
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Loaders.class.getResourceAsStream("Loaders$Counter.class").readAllBytes();
        Definer definer = new Definer();
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        for (Class<?> c : new Class<?>[] {Counter.class, definer.define(bytes), new Definer().define(bytes), hidden}) {
            var counter = (IntSupplier) c.getConstructor().newInstance();
            for (int i = 0; i < 200; i++) counter.getAsInt();
            System.out.println(counter.getAsInt() + " " + (counter instanceof Counter) + " " + c.isHidden());
        }
        try {
            System.out.println(hidden.getDeclaringClass());
        } catch (IncompatibleClassChangeError e) {
            System.out.println("a hidden class is nobody's member");
        }
        for (byte[] again : new byte[][] {bytes, java.util.Arrays.copyOf(bytes, 40), new byte[10]}) {
            try {
                definer.define(again);
            } catch (LinkageError e) {
                System.out.println(e.getClass());
            }
        }
    }
}
