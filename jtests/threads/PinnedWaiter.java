// A released monitor wakes a pinned waiter even if an unmounted one, which needs its carrier, is first in the queue.
// flags: -Djdk.virtualThreadScheduler.parallelism=1
import java.util.*;

public class PinnedWaiter {
    static final Object GATE = new Object();
    static int passed;

    static void pass() {
        synchronized (GATE) { passed++; }
    }

    /** A virtual thread keeps its carrier while it runs a class initializer. */
    static class Lazy {
        static { pass(); }

        static void touch() { }
    }

    static Thread blocked(Runnable task) throws InterruptedException {
        Thread thread = Thread.startVirtualThread(task);
        while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        return thread;
    }

    public static void main(String[] args) throws Exception {
        List<Thread> threads = new ArrayList<>();
        synchronized (GATE) {
            for (int i = 0; i < 3; i++) threads.add(blocked(PinnedWaiter::pass));
            threads.add(blocked(() -> Lazy.touch()));
        }
        for (Thread thread : threads) thread.join();
        System.out.println(passed);
    }
}
