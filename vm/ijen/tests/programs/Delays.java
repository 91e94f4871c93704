import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.LockSupport;

/** Takes a thread through each kind of delay, and prints what its ThreadInfo has counted. */
public class Delays {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final Object LOCK = new Object();
    static volatile int stage;

    public static void main(String[] args) throws Exception {
        // So that the other thread never waits for a class to be loaded.
        Thread.sleep(1);
        LockSupport.parkNanos(1);
        Thread other = Thread.ofPlatform().daemon().unstarted(Delays::beDelayed);
        synchronized (LOCK) {
            other.start();
            ThreadInfo blocked = await(other, 0, Thread.State.BLOCKED);
            System.out.println(THREADS.isThreadContentionMonitoringEnabled() + " " + blocked.getBlockedTime());
            THREADS.setThreadContentionMonitoringEnabled(true);
        }
        await(other, 1, Thread.State.WAITING);
        Thread.sleep(20);
        synchronized (LOCK) {
            LOCK.notify();
            Thread.sleep(20);
        }
        await(other, 2, Thread.State.TIMED_WAITING);
        other.interrupt();
        ThreadInfo last = await(other, 3, Thread.State.WAITING);
        System.out.println((last.getBlockedTime() >= 10) + " " + (last.getWaitedTime() >= 10));

        THREADS.setThreadContentionMonitoringEnabled(false);
        THREADS.setThreadContentionMonitoringEnabled(true);
        System.out.println(THREADS.getThreadInfo(other.threadId()).getBlockedTime());
    }

    static void beDelayed() {
        try {
            synchronized (LOCK) {
                stage = 1;
                LOCK.wait();
            }
            stage = 2;
            Thread.sleep(600_000);
        } catch (InterruptedException e) {
            stage = 3;
            while (true) {
                LockSupport.park();
            }
        }
    }

    static ThreadInfo await(Thread thread, int awaitedStage, Thread.State state) throws InterruptedException {
        while (stage != awaitedStage || thread.getState() != state) {
            Thread.sleep(1);
        }
        ThreadInfo info = THREADS.getThreadInfo(thread.threadId());
        // The last park may return early and count again.
        System.out.println(state + " " + info.getBlockedCount() + " " + Math.min(info.getWaitedCount(), 3));
        return info;
    }
}
