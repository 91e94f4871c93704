// A class whose initializer failed stays unusable, even to code compiled while the initializer ran.
public class Failure {
    static class Broken {
        static int value = 3;

        static {
            for (int i = 0; i < 500; i++) read();
            if (value > 0) throw new IllegalStateException("broken");
        }

        static int get() { return value; }
    }

    static class Subclass extends Broken {}

    static class Erroneous {
        static int value;

        static {
            if (value == 0) throw new AssertionError("not wrapped");
        }
    }

    static int read() {
        return Broken.get() + Broken.value;
    }

    public static void main(String[] args) {
        for (int step = 0; step < 6; step++) {
            try {
                switch (step) {
                    case 0 -> Broken.value++;
                    case 1 -> read();
                    case 2 -> new Broken();
                    case 3 -> new Subclass();
                    default -> Erroneous.value++;
                }
                System.out.println("no error");
            } catch (Error e) {
                System.out.println(e);
                System.out.println(e.getCause() == null ? null : e.getCause().getClass());
            }
        }
    }
}
