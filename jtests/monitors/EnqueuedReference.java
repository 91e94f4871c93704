import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

// The collector publishes a reference that no code has, so its lock is not a private one.
// ijen-flags: -XX:CompileCommand=dontinline,EnqueuedReference::isHeld
public class EnqueuedReference {
    static final ReferenceQueue<Object> queue = new ReferenceQueue<>();

    static boolean isHeld(boolean collects) throws InterruptedException {
        if (!collects) return true;
        System.gc();
        return Thread.holdsLock(queue.remove());
    }

    static boolean lock(ReferenceQueue<Object> queue, boolean collects) throws InterruptedException {
        synchronized (new WeakReference<>(new Object(), queue)) {
            return isHeld(collects);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        ReferenceQueue<Object> unread = new ReferenceQueue<>();
        for (int round = 0; round < 200; round++) lock(unread, false);
        System.out.println(lock(queue, true));
    }
}
