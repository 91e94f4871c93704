// Monitors, locks and atomics lose no update while other threads allocate.
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

public class Contention {
    static final AtomicLong ATOMIC = new AtomicLong();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final ConcurrentHashMap<Integer, Integer> MAP = new ConcurrentHashMap<>();
    static long[] underMonitor = {0};
    static long underLock;

    static synchronized void add(int n) {
        underMonitor = new long[] {underMonitor[0] + n};
    }

    static void work() {
        for (int i = 0; i < 1500; i++) {
            add(i);
            ATOMIC.addAndGet(i);
            MAP.merge(i % 50, 1, Integer::sum);
            LOCK.lock();
            try {
                underLock += i;
            } finally {
                LOCK.unlock();
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(Contention::work)).start();
        for (Thread thread : threads) thread.join();
        System.out.println(underMonitor[0] + " " + ATOMIC + " " + underLock + " " + MAP.get(7));
    }
}
