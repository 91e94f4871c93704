// Another thread waits for an initializer to finish, even in a method that the initializer has made hot.
public class Barrier {
    static Thread other;
    static int seen;

    static class Slow {
        static int value;

        static {
            for (int i = 0; i < 500; i++) read();
            other.start();
            try {
                Thread.sleep(20);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            value = 42;
        }
    }

    static int read() {
        return Slow.value;
    }

    public static void main(String[] args) throws InterruptedException {
        other = new Thread(() -> seen = read());
        System.out.println(read());
        other.join();
        System.out.println(seen);
    }
}
