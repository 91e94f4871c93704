// Direct method handles of every kind, combinators, and a call site whose target changes under compiled code.
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;

public class Handles {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.identity(int.class));
    static final MethodHandle CURRENT = SITE.dynamicInvoker();
    long field = 5;

    static int twice(int n) { return 2 * n; }

    static boolean isEven(int n) { return n % 2 == 0; }

    double scale(float factor, long offset) { return field * factor + offset; }

    static long loop(MethodHandle replacement) throws Throwable {
        long sum = 0;
        for (int i = 0; i < 600; i++) {
            if (i == 500) SITE.setTarget(replacement);
            sum += (int) CURRENT.invokeExact(i);
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle twice = LOOKUP.findStatic(Handles.class, "twice", methodType(int.class, int.class));
        MethodHandle isEven = LOOKUP.findStatic(Handles.class, "isEven", methodType(boolean.class, int.class));
        MethodHandle scale = LOOKUP.findVirtual(Handles.class, "scale", methodType(double.class, float.class, long.class));
        Handles object = (Handles) LOOKUP.findConstructor(Handles.class, methodType(void.class)).invokeExact();
        LOOKUP.findSetter(Handles.class, "field", long.class).invokeExact(object, 8L);
        System.out.println((double) scale.invokeExact(object, 1.5f, 1L << 33));
        System.out.println(scale.bindTo(object).invokeWithArguments(2, 3));
        System.out.println((int) LOOKUP.findVirtual(CharSequence.class, "length", methodType(int.class)).invoke("four"));
        System.out.println(loop(twice));
        System.out.println(loop(MethodHandles.guardWithTest(isEven, twice, MethodHandles.filterReturnValue(twice, twice))));
        try {
            System.out.println((long) twice.invokeExact(1));
        } catch (WrongMethodTypeException e) {
            System.out.println(e.getMessage());
        }
        try {
            LOOKUP.findStatic(Handles.class, "missing", methodType(void.class));
        } catch (NoSuchMethodException e) {
            System.out.println(e.getMessage());
        }
    }
}
