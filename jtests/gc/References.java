// Weak and phantom references, cleaners and finalizers.
import java.lang.ref.*;
import java.util.concurrent.CountDownLatch;

public class References {
    static final CountDownLatch FINALIZED = new CountDownLatch(1), CLEANED = new CountDownLatch(1);
    static Object strong = new Object();

    static class Finalizable {
        @SuppressWarnings("removal")
        protected void finalize() {
            FINALIZED.countDown();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        var queue = new ReferenceQueue<Object>();
        var kept = new WeakReference<>(strong, queue);
        var weak = new WeakReference<>(new Object(), queue);
        var phantom = new PhantomReference<>(new Object(), queue);
        var soft = new SoftReference<>(strong);
        new Finalizable();
        Cleaner.create().register(new Object(), CLEANED::countDown);
        System.gc();
        System.out.println((kept.get() == strong) + " " + weak.get() + " " + phantom.refersTo(null) + " " + (soft.get() == strong));
        Reference<?> first = queue.remove(), second = queue.remove();
        System.out.println(first == weak && second == phantom || first == phantom && second == weak);
        FINALIZED.await();
        CLEANED.await();
        strong = null;
        soft.clear();
        System.gc();
        System.out.println(queue.remove() == kept);
    }
}
