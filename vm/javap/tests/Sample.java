import java.lang.annotation.*;
import java.util.*;

@Target({ElementType.TYPE_USE, ElementType.TYPE_PARAMETER})
@Retention(RetentionPolicy.RUNTIME)
@interface T {
    int v() default 1;
    String[] s() default {"a", "b"};
    D d() default @D(c = int.class);
}

@interface D {
    Class<?> c();
    byte b() default 1;
    char h() default '\n';
    boolean z() default true;
    long j() default 2;
    float f() default 1e10f;
    double d() default 1e-5;
    short s() default 3;
    ElementType e() default ElementType.TYPE;
    int[] n() default {};
}

sealed interface S permits R {}

record R<X>(@T List<X> a, @D(c = R.class, n = {1, 2}) int b) implements S {}

class A<@T X extends @T Object & Comparable<? super X>> extends @T Object implements @T Cloneable {
    public static final char C = '\'';
    public static final String Q = "\u00e9\t\u0001'\"\\\ud800";
    public static final boolean Z = true;

    @Deprecated
    protected <@T Y extends @T Exception> @T int @T(v = 2) [] m(
            @T A<X> this, @D(c = A.class) final List<@T ? extends X> p, int... q) throws @T Y {
        try {
            @T Object o = new @T ArrayList<@T X>();
            switch (q[0]) { case 1, 2, 3 -> o = (@T String) o; }
            switch (q[0]) { case 1, 2000 -> o = new int[1][2]; }
            Runnable r = () -> {};
            return o instanceof @T String ? new int[300] : null;
        } catch (@T Error e) {
            return null;
        }
    }
}
