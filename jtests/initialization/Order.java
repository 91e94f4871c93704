// What triggers initialization (JLS 12.4.1), and in which order supertypes go.
public class Order {
    static int log(String event) {
        System.out.println(event);
        return 1;
    }

    interface WithDefault {
        int A = log("WithDefault");

        default void method() {}
    }

    interface WithoutDefault {
        int B = log("WithoutDefault");
    }

    static class Parent {
        static int inherited = log("Parent");

        { log("Parent instance"); }

        Parent() { overridden(); }

        void overridden() {}
    }

    static class Child extends Parent implements WithoutDefault, WithDefault {
        static final int CONSTANT = 5;
        static { log("Child"); }
        int field = 9;

        void overridden() { System.out.println(field); }
    }

    static class First {
        static int value = Second.value + 1;
    }

    static class Second {
        static int value = First.value + 10;
    }

    static class Reflected {
        static { log("Reflected"); }
    }

    public static void main(String[] args) throws Exception {
        Object array = new Child[Child.CONSTANT];
        System.out.println(array instanceof Child);
        log(Child.class.getName());
        System.out.println(Child.inherited);
        new Child().overridden();
        System.out.println(Child.B);
        System.out.println(First.value * 100 + Second.value);
        Class.forName("Order$Reflected", false, Order.class.getClassLoader());
        log("loaded");
        Class.forName("Order$Reflected");
    }
}
