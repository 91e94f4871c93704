// Waiting gives up a recursively held monitor and takes it back, also on a time-out or an interrupt.
public class WaitNotify {
    static final Object LOCK = new Object();
    static int turn;

    static void play(int parity) {
        try {
            for (int i = 0; i < 50; i++) {
                synchronized (LOCK) {
                    synchronized (LOCK) {
                        while (turn % 2 != parity) LOCK.wait();
                    }
                    turn++;
                    LOCK.notifyAll();
                }
            }
        } catch (InterruptedException e) {
            System.out.println("interrupted " + Thread.holdsLock(LOCK) + " " + Thread.interrupted());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread other = new Thread(() -> play(1));
        other.start();
        play(0);
        other.join();
        System.out.println(turn);

        Thread waiter = new Thread(() -> play(1));
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.yield();
        synchronized (LOCK) {
            LOCK.wait(2);
            waiter.interrupt();
            while (waiter.getState() != Thread.State.BLOCKED) Thread.yield();
        }
        waiter.join();
        System.out.println(waiter.getState());
    }
}
