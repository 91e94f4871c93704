/** JNI monitors that outlive frames, and local references that end before theirs. The other half is natives.c. */
public class Lifetimes {
    static native void enter(Object monitor);
    static native void exit(Object monitor);
    static native void enterAndDetach(Object monitor);
    static native int distinctSlots(int rounds);
    static native void abandonFrame();
    static native boolean freesAroundAbandonedFrame();

    static void enterInside(Object outer, Object monitor) {
        synchronized (outer) {
            enter(monitor);
        }
    }

    static void exitInside(Object outer, Object monitor) {
        synchronized (outer) {
            exit(monitor);
            if (!Thread.holdsLock(outer)) throw new AssertionError();
        }
    }

    static void run(Thread thread) throws InterruptedException {
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("natives");
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        Object monitor = new Object();
        int held = 0;
        for (int round = 0; round < 30_000; round++) {
            enterInside(round % 2 == 0 ? monitor : args, monitor);
            if (Thread.holdsLock(monitor)) held++;
            monitor.notify();
            exitInside(round % 3 == 0 ? monitor : args, monitor);
            if (Thread.holdsLock(monitor)) held--;
        }
        System.out.println(held);
        run(Thread.ofVirtual().unstarted(() -> {
            enter(monitor);
            for (int i = 0; i < 100; i++) Thread.yield();
            exit(monitor);
        }));
        // The carrier's next virtual thread does not inherit what this one leaves taken.
        Object forgotten = new Object();
        run(Thread.ofVirtual().unstarted(() -> enter(forgotten)));
        run(Thread.ofVirtual().unstarted(() -> System.out.println(Thread.holdsLock(forgotten))));
        enterAndDetach(monitor);
        run(new Thread(() -> {
            synchronized (monitor) {
                System.out.println("free");
            }
        }));
        try {
            exit(monitor);
        } catch (IllegalMonitorStateException e) {
            System.out.println(e);
        }
        System.out.println(distinctSlots(1000) < 200);
        System.out.println(freesAroundAbandonedFrame());
    }
}
