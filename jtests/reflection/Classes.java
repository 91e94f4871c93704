// What Class says about nested, local, generic, sealed, record, array and primitive types.
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

public class Classes {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        int value() default 3;
    }

    sealed interface Shape permits Circle {}

    @Tag
    record Circle(@Tag(9) double radius, List<String> labels) implements Shape {}

    protected abstract static class Generic<T extends Comparable<T>> extends AbstractList<T[]> {}

    enum Colour { RED {}, GREEN }

    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> c : List.of(Shape.class, Circle.class, Generic.class, Colour.RED.getClass(), Local.class, Tag.class,
                int.class, void.class, int[][].class, Generic[].class, Object.class)) {
            System.out.println(String.join(" | ", c.getName(), c.getSimpleName(), c.toGenericString(), Modifier.toString(c.getModifiers())));
            System.out.println(Arrays.asList(c.getGenericSuperclass(), List.of(c.getInterfaces()), c.getDeclaringClass(),
                    c.getEnclosingMethod(), c.getNestHost(), c.getComponentType(), c.isRecord(), c.isSealed(), c.getModule().getName()));
        }
        for (RecordComponent component : Circle.class.getRecordComponents()) {
            System.out.println(component.getGenericType() + " " + List.of(component.getAnnotations()));
        }
        System.out.println(Circle.class.getAnnotation(Tag.class).value() + " " + List.of(Shape.class.getPermittedSubclasses()));
        System.out.println(Class.forName("[[Ljava.lang.String;") + " " + Colour.valueOf("GREEN").ordinal());
        for (String name : List.of("Missing", "java/lang/String", "[V")) {
            try {
                Class.forName(name);
            } catch (ClassNotFoundException e) {
                System.out.println(e);
            }
        }
        var proxy = (Comparator<?>) Proxy.newProxyInstance(Classes.class.getClassLoader(), new Class<?>[] {Comparator.class},
                (self, method, arguments) -> method.getName().length());
        System.out.println(proxy.compare(null, null) + " " + proxy.hashCode());
    }
}
