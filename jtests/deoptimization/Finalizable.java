// An object that a deoptimization abandons before its constructor is never finalized.
import java.util.concurrent.CountDownLatch;

public class Finalizable {
    static final int COUNT = 3000;
    static final CountDownLatch FINALIZED = new CountDownLatch(COUNT);
    static volatile boolean sawUnconstructed;
    final boolean constructed;

    Finalizable() {
        constructed = true;
    }

    @SuppressWarnings("removal")
    protected void finalize() {
        if (constructed) FINALIZED.countDown();
        else sawUnconstructed = true;
    }

    static void allocate(int count) {
        for (int i = 0; i < count; i += 5) {
            new Finalizable();
            new Finalizable();
            new Finalizable();
            new Finalizable();
            new Finalizable();
        }
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < COUNT / 10; i++) allocate(10);
        System.gc();
        FINALIZED.await();
        System.runFinalization();
        System.out.println(sawUnconstructed);
    }
}
