// States, interrupts, parking, thread locals and uncaught exception handlers.
import java.util.concurrent.locks.LockSupport;

public class Lifecycle {
    static final InheritableThreadLocal<String> LOCAL = new InheritableThreadLocal<>();
    static volatile boolean released;

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }

    public static void main(String[] args) throws InterruptedException {
        LOCAL.set("inherited");
        Thread thread = new Thread(() -> {
            try {
                Thread.sleep(60_000);
            } catch (InterruptedException e) {
                System.out.println(e.getMessage() + " " + Thread.currentThread().isInterrupted());
            }
            while (!released) LockSupport.park();
            throw new IllegalStateException(LOCAL.get());
        }, "worker");
        thread.setUncaughtExceptionHandler((t, e) -> System.out.println(t.getName() + " " + e));
        System.out.println(thread.getState() + " " + thread.isAlive());
        thread.start();
        await(thread, Thread.State.TIMED_WAITING);
        System.out.println(thread.getStackTrace()[0].getClassName());
        thread.interrupt();
        await(thread, Thread.State.WAITING);
        released = true;
        LockSupport.unpark(thread);
        thread.join();
        System.out.println(thread.getState() + " " + thread.isAlive());
        try {
            thread.start();
        } catch (IllegalThreadStateException e) {
            System.out.println("already started");
        }
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        Thread.currentThread().interrupt();
        LockSupport.park();
        System.out.println(Thread.interrupted() + " " + Thread.interrupted());

        Object monitor = new Object();
        Thread waiter = new Thread(() -> {
            synchronized (monitor) {
                try {
                    monitor.wait();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
                System.out.println("woken " + Thread.currentThread().getState());
            }
        });
        waiter.start();
        await(waiter, Thread.State.WAITING);
        synchronized (monitor) {
            monitor.notify();
            System.out.println("notified " + waiter.getState());
        }
        waiter.join();
    }
}
