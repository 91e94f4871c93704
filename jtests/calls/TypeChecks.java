// Subtype tests through a hierarchy deeper than any fixed display, and through many interfaces.
public class TypeChecks {
    interface I {}
    interface J extends I {}
    interface K {}
    static class C0 {}
    static class C1 extends C0 {}
    static class C2 extends C1 {}
    static class C3 extends C2 implements J {}
    static class C4 extends C3 {}
    static class C5 extends C4 {}
    static class C6 extends C5 {}
    static class C7 extends C6 {}
    static class C8 extends C7 implements K {}
    static class C9 extends C8 {}
    static final class C10 extends C9 {}
    static class Side extends C8 {}

    static int kinds(Object o) {
        return (o instanceof C0 ? 1 : 0) | (o instanceof C3 ? 2 : 0) | (o instanceof C7 ? 4 : 0) | (o instanceof C9 ? 8 : 0)
                | (o instanceof C10 ? 16 : 0) | (o instanceof I ? 32 : 0) | (o instanceof K ? 64 : 0) | (o instanceof I[] ? 128 : 0);
    }

    static boolean casts(Object o) {
        try {
            return (C9) (K) o == o;
        } catch (ClassCastException e) {
            return false;
        }
    }

    public static void main(String[] args) {
        for (Object o : new Object[] {new C10(), new C0(), new C3(), new C7(), new C9(), new Side(), null, "", new C4[0], new J[0][0]}) {
            int sum = 0;
            for (int i = 0; i < 50; i++) sum += kinds(o);
            System.out.println(sum / 50);
            System.out.println(casts(o) + " " + C9.class.isInstance(o) + " " + (o != null && I.class.isAssignableFrom(o.getClass())));
        }
        try {
            System.out.println((String) (Object) 1);
        } catch (ClassCastException e) {
            System.out.println(e.getMessage());
        }
    }
}
