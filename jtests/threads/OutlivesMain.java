// The VM waits for the last non-daemon thread, and for no daemon.
// isolated
import java.util.concurrent.locks.LockSupport;

public class OutlivesMain {
    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        Thread.ofPlatform().daemon().start(() -> {
            while (true) LockSupport.park();
        });
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("after main");
        }).start();
    }
}
