import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;

/** Which method a handle finds and how it dispatches, where classes and interfaces meet. */
public class Resolution {
    interface Named {
        String name();

        default String greet() {
            return "hello " + secret();
        }

        private String secret() {
            return name();
        }

        static String make() {
            return "made";
        }
    }

    interface Wider extends Named {}

    abstract static class Partial implements Wider {
        static int count = 3;
        final long fixed = 4;
    }

    static final class Whole extends Partial {
        public String name() {
            return "whole";
        }

        public String toString() {
            return "a whole";
        }
    }

    interface Finder {
        MethodHandle find(MethodHandles.Lookup lookup) throws Exception;
    }

    static void show(Finder finder, Object... arguments) {
        try {
            MethodHandle handle = finder.find(MethodHandles.lookup());
            // Not the declaring class: HotSpot copies inherited abstract methods into some interfaces.
            var member = MethodHandles.lookup().revealDirect(handle);
            System.out.println(member.getReferenceKind() + " " + member.getName() + member.getMethodType());
            Object result = handle.invokeWithArguments(arguments);
            System.out.println(result instanceof int[] copy ? copy.length : result);
        } catch (Throwable e) {
            System.out.println(e.getClass() + " from " + (e.getCause() == null ? null : e.getCause().getClass()));
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodType text = methodType(String.class);
        Whole whole = new Whole();
        for (Class<?> holder : new Class<?>[] {Named.class, Wider.class, Partial.class, Whole.class, int.class}) {
            for (String name : new String[] {"name", "greet", "secret", "make", "toString", "<clinit>"}) {
                show(lookup -> lookup.findVirtual(holder, name, text), whole);
            }
            show(lookup -> lookup.findStatic(holder, "make", text));
            show(lookup -> lookup.unreflect(holder.getMethod("greet")), whole);
            show(lookup -> lookup.findConstructor(holder, methodType(void.class)));
            show(lookup -> lookup.findStaticGetter(holder, "count", int.class));
            show(lookup -> lookup.findGetter(holder, "count", int.class), whole);
            show(lookup -> lookup.findSetter(holder, "fixed", long.class), whole, 1L);
        }
        MethodHandle clone = MethodHandles.lookup().findVirtual(int[].class, "clone", methodType(Object.class));
        System.out.println(((int[]) clone.invoke(new int[5])).length);
        try {
            MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(clone, (Object) new Object[0]);
        } catch (InvocationTargetException e) {
            System.out.println(e.getCause().getClass());
        }
    }
}
