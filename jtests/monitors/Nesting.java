// Recursive and deeply nested locks, hash codes of locked objects, and release by exceptions.
public class Nesting {
    int entries;

    synchronized int reenter(int depth) {
        entries++;
        if (depth == 0) throw new IllegalStateException();
        return reenter(depth - 1);
    }

    static int lockAll(Object[] locks, int at) {
        if (at == locks.length) {
            int held = 0;
            for (Object lock : locks) held += Thread.holdsLock(lock) ? 1 : 0;
            return held;
        }
        synchronized (locks[at]) {
            return lockAll(locks, at + 1);
        }
    }

    static synchronized boolean holdsClass() {
        return Thread.holdsLock(Nesting.class);
    }

    static boolean hashSurvives(Object lock) {
        int hash;
        synchronized (lock) {
            hash = lock.hashCode();
            lock.notifyAll();
        }
        return hash == lock.hashCode();
    }

    public static void main(String[] args) throws InterruptedException {
        Nesting nesting = new Nesting();
        for (int depth : new int[] {0, 1, 9, 300}) {
            try {
                nesting.reenter(depth);
            } catch (IllegalStateException e) {
                System.out.println(Thread.holdsLock(nesting) ? -1 : nesting.entries);
            }
        }
        Object[] locks = new Object[60];
        for (int i = 0; i < locks.length; i++) locks[i] = i % 3 == 2 ? locks[i / 2] : new Object();
        for (int i = 0; i < 5; i++) System.out.println(lockAll(locks, 0));
        System.out.println(holdsClass() && !Thread.holdsLock(Nesting.class) && hashSurvives(locks[0]) && hashSurvives(new int[1]));
        try {
            nesting.wait(1);
        } catch (IllegalMonitorStateException e) {
            System.out.println(e);
        }
        try {
            nesting.notify();
        } catch (IllegalMonitorStateException e) {
            System.out.println(e);
        }
    }
}
