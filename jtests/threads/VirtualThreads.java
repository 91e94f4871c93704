// Virtual threads leave their carriers when they park, block on a monitor or wait, and take their locks along.
// isolated
// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreads {
    static final ScopedValue<Integer> NUMBER = ScopedValue.newInstance();
    static long total;
    static boolean open;

    interface Body {
        void run(int number) throws Exception;
    }

    static List<Thread> start(int count, Body body) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            threads.add(Thread.startVirtualThread(() -> {
                try {
                    body.run(number);
                } catch (Exception e) {
                    System.out.println("failed: " + e.getClass());
                }
            }));
        }
        return threads;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    static void awaitState(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }

    static long deep(int depth, long[] kept, double scale) {
        if (depth == 0) {
            Thread.yield();
            return kept[0];
        }
        long[] own = {kept[0] + depth};
        synchronized (own) {
            return deep(depth - 1, own, scale * 2) + own[0] + (long) scale;
        }
    }

    static synchronized void addSlowly(int amount) {
        long before = total;
        Thread.yield();
        total = before + amount;
    }

    public static void main(String[] args) throws Exception {
        int parked = args.length > 0 ? Integer.parseInt(args[0]) : 300;
        AtomicLong sum = new AtomicLong();
        CountDownLatch arrived = new CountDownLatch(parked), release = new CountDownLatch(1);
        List<Thread> threads = start(parked, number -> ScopedValue.where(NUMBER, number).call(() -> {
            arrived.countDown();
            release.await();
            return sum.addAndGet(NUMBER.get());
        }));
        arrived.await();
        System.gc();
        release.countDown();
        join(threads);
        System.out.println("parked=" + sum.getAndSet(0));

        join(start(20, number -> {
            for (int round = 0; round < 10; round++) sum.addAndGet(deep(number, new long[] {round}, 0.5));
        }));
        System.out.println("frames=" + sum.getAndSet(0));

        join(start(30, number -> {
            for (int round = 0; round < 10; round++) addSlowly(number);
        }));
        System.out.println("contended=" + total);

        Object gate = new Object();
        threads = start(50, number -> {
            synchronized (gate) {
                while (!open) gate.wait(number % 2 == 0 ? 0 : 5);
                total += number;
            }
        });
        awaitState(threads.get(0), Thread.State.WAITING);
        synchronized (gate) {
            open = true;
            gate.notifyAll();
        }
        join(threads);
        System.out.println("notified=" + total);

        threads = start(1, number -> {
            synchronized (gate) {
                try {
                    gate.wait();
                } finally {
                    System.out.println("holds=" + Thread.holdsLock(gate));
                }
            }
        });
        awaitState(threads.get(0), Thread.State.WAITING);
        threads.get(0).interrupt();
        join(threads);

        threads = start(1, number -> {
            while (open) LockSupport.park();
            for (StackTraceElement frame : new Throwable().getStackTrace()) System.out.println(frame.getMethodName());
        });
        awaitState(threads.get(0), Thread.State.WAITING);
        for (StackTraceElement frame : threads.get(0).getStackTrace()) System.out.println(frame.getMethodName());
        open = false;
        LockSupport.unpark(threads.get(0));
        join(threads);
    }
}
