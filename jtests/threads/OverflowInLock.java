// A stack overflow never leaves one of the library's locks half taken or half released.
// flags: -XX:-PrintWarnings
import java.util.concurrent.locks.*;

public class OverflowInLock {
    static final ReentrantReadWriteLock LOCK = new ReentrantReadWriteLock();

    static void down() {
        LOCK.readLock().lock();
        LOCK.readLock().unlock();
        down();
    }

    public static void main(String[] args) throws Exception {
        // The first reader's count is kept in a field, and that of the others in a thread local.
        LOCK.readLock().lock();
        for (int round = 0; round < 12; round++) {
            Thread reader = new Thread(null, () -> {
                try {
                    down();
                } catch (StackOverflowError e) {
                    while (LOCK.getReadHoldCount() > 0) LOCK.readLock().unlock();
                }
            }, "reader", (160 + 4 * round) << 10);
            reader.start();
            reader.join();
        }
        LOCK.readLock().unlock();
        System.out.println("a writer gets in: " + LOCK.writeLock().tryLock());
    }
}
