// Later uses of a class that failed to initialize show where it first failed.
public class FirstFailure {
    static class Broken {
        static int value = fail();

        static int fail() {
            throw new IllegalStateException("first");
        }
    }

    public static void main(String[] args) {
        for (int use = 0; use < 3; use++) {
            try {
                System.out.println(Broken.value);
            } catch (LinkageError e) {
                System.gc();
                System.out.println(e + " from " + e.getCause() + " at " + e.getCause().getStackTrace()[0]);
            }
        }
    }
}
