// Thousands of threads queue for one monitor, wait on it, and leave its wait set in any order.
// modes: interp default
import java.util.*;
import java.util.concurrent.CountDownLatch;

public class Crowd {
    static final Object LOCK = new Object();
    static int waiting, notified, interrupted;
    static boolean isOpen;

    static void attend(int patience) {
        synchronized (LOCK) {
            waiting++;
            try {
                while (!isOpen) LOCK.wait(patience);
                notified++;
            } catch (InterruptedException e) {
                interrupted++;
            }
        }
    }

    static void await(java.util.function.BooleanSupplier condition) throws InterruptedException {
        while (true) {
            synchronized (LOCK) {
                if (condition.getAsBoolean()) return;
            }
            Thread.sleep(2);
        }
    }

    public static void main(String[] args) throws Exception {
        int count = 6000;
        var started = new CountDownLatch(count);
        List<Thread> threads = new ArrayList<>();
        synchronized (LOCK) {
            for (int i = 0; i < count; i++) {
                int patience = i % 50 == 1 ? 20 : 0;
                threads.add((i % 500 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> {
                    started.countDown();
                    attend(patience);
                }));
            }
            started.await();
        }
        await(() -> waiting == count);
        Collections.shuffle(threads, new Random(1));
        threads.subList(0, count / 3).forEach(Thread::interrupt);
        await(() -> interrupted == count / 3);
        synchronized (LOCK) {
            isOpen = true;
            LOCK.notifyAll();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(notified + " notified, " + interrupted + " interrupted");
    }
}
