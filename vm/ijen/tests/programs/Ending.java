import java.io.File;

/** Ends in the way that its argument names. */
public class Ending {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("threads")) {
            System.out.println(new File("/proc/self/task").list().length);
            return;
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("main is " + main.getState());
        }).start();
        switch (args[0]) {
            case "throw" -> throw new IllegalStateException("thrown");
            case "exit" -> System.exit(7);
            case "halt" -> Runtime.getRuntime().halt(8);
            case "exhaust" -> System.out.println(new long[1 << 28].length);
            case "clean" -> {
                java.lang.ref.Cleaner.create().register(new Object(), () -> System.out.println("cleaned"));
                System.gc();
                System.out.println("collected");
            }
            case "finalize" -> System.out.println(new Object() {
                @Override
                @SuppressWarnings("removal")
                protected void finalize() {
                    System.out.println("finalized");
                }
            }.getClass());
            case "sleep" -> {
                System.out.println("ready");
                Thread.sleep(60_000);
            }
            case "crash" -> {
                var field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                field.setAccessible(true);
                field.getType().getMethod("getInt", long.class).invoke(field.get(null), 8L);
            }
            default -> {}
        }
    }
}
