import java.lang.StackWalker.Option;
import java.util.Set;
import java.util.function.Supplier;

/** StackWalker through several batches, lambdas, reflection and a native frame. */
public class Walking {
    static Object descend(int depth, Supplier<Object> bottom) {
        return depth == 0 ? bottom.get() : descend(depth - 1, bottom);
    }

    static Class<?> caller() {
        return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass();
    }

    public static Object ours() {
        return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).walk(frames -> frames
                .takeWhile(frame -> !frame.getMethodName().equals("main"))
                .map(frame -> frame.getDeclaringClass().getSimpleName() + "." + frame.getMethodName()
                        + frame.getDescriptor() + "@" + frame.getByteCodeIndex() + " " + frame.getFileName() + ":"
                        + frame.getLineNumber() + (frame.isNativeMethod() ? " native" : ""))
                .toList());
    }

    static class Asker {
        static final Object DURING_INITIALIZATION = ours();

        static Class<?> ask() {
            return caller();
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println(descend(2, Walking::ours));
        System.out.println(Walking.class.getMethod("ours").invoke(null));
        Class.forName("Walking$Asker");
        System.out.println(Asker.DURING_INITIALIZATION);
        System.out.println(Asker.ask());
        for (int depth : new int[] {5, 6, 7, 40, 300}) {
            System.out.println(descend(depth, () -> StackWalker.getInstance(Set.of(Option.DROP_METHOD_INFO))
                    .walk(frames -> frames.filter(frame -> frame.getClassName().equals("Walking")).count())));
        }
        System.out.println(descend(1100, () -> new Throwable().getStackTrace().length));
    }
}
