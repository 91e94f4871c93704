// A frame is invalidated while suspended, and its callee then throws instead of returning.
public class PendingException {
    static class Base {
        int value() { return 1; }
    }

    static class Late extends Base {
        int value() { return 50; }

        static Object create() { return new Late(); }
    }

    static Base current = new Base();

    static void callee(int n) {
        if (n == 2000) current = (Base) Late.create();
        if (n % 100 == 0) throw new IllegalStateException();
    }

    static synchronized int passesThrough(int n) {
        callee(n);
        return current.value();
    }

    static long catches(int n) {
        long local = current.value();
        try {
            local += 10;
            local += passesThrough(n);
        } catch (IllegalStateException e) {
            local = local * 100 + current.value();
        }
        return local;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int n = 0; n < 2200; n++) {
            sum += catches(n);
            if (n >= 1999 && n <= 2001) System.out.println(sum);
        }
        System.out.println(Thread.holdsLock(PendingException.class));
    }
}
