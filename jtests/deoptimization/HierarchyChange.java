// A subclass that is loaded below suspended compiled frames invalidates the calls they inlined.
// CHECK-RUN: warm
// CHECK-STAT: deopts >= 1
public class HierarchyChange {
    interface Source {
        int next();
    }

    static class Base implements Source {
        public int next() { return 1; }
    }

    static class Late extends Base {
        public int next() { return 1000; }
    }

    static Base current = new Base();
    static final Runnable[] ACTIONS = {() -> {}, () -> {}, () -> {}, HierarchyChange::replace};

    static void replace() {
        try {
            current = (Base) Class.forName("HierarchyChange$Late").getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static double run(int depth, Runnable action) {
        long before = current.next();
        if (depth == 0) {
            action.run();
            return 0.5;
        }
        return before + run(depth - 1, action) + current.next() + ((Source) current).next();
    }

    public static void main(String[] args) {
        double sum = 0;
        for (int i = 0; i < 1500; i++) sum += run(4, ACTIONS[i % 3]);
        System.out.println(sum);
        System.out.println(run(4, ACTIONS[3]));
        System.out.println(run(4, ACTIONS[0]));
    }
}
