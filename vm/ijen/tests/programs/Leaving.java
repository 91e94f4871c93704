import java.util.concurrent.CountDownLatch;

/** Ends while daemons keep calling C code that has an exit handler. The other half is natives.c. */
public class Leaving {
    static native void work(int microseconds);
    static native void watchExit();

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("natives");
        watchExit();
        var started = new CountDownLatch(2);
        for (int microseconds : new int[] {0, 20_000}) {
            Thread.ofPlatform().daemon().start(() -> {
                while (true) {
                    work(microseconds);
                    started.countDown();
                }
            });
        }
        started.await();
    }
}
