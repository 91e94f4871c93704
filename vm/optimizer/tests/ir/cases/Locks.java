/** Locks that are left out or joined. */
class Locks {
    static class Cell { int count; }

    static Cell shared;
    int count;

    static void opaque(Object value) {}

    synchronized void add() { count++; }

    // HAS 1 monitor-enter
    // HAS 1 monitor-exit
    // NEEDS elide-locks
    synchronized void nested() {
        add();
    }

    // HAS 1 monitor-enter
    // HAS 1 untaken 2
    void nestedAroundCall() {
        synchronized (this) {
            synchronized (this) {
                opaque(null);
            }
        }
    }

    // HAS 0 monitor
    // NEEDS elide-locks
    static int unshared(int size, int index) {
        Cell[] cells = new Cell[size];
        for (int i = 0; i < size; i++) cells[i] = new Cell();
        synchronized (cells[index]) {
            return ++cells[index].count;
        }
    }

    // HAS 1 monitor-enter
    static int sharedThroughItsArray(int size, int index) {
        Cell[] cells = new Cell[size];
        for (int i = 0; i < size; i++) cells[i] = new Cell();
        shared = cells[0];
        synchronized (cells[index]) {
            return ++cells[index].count;
        }
    }

    // HAS 1 monitor-enter
    static void sharedByTheCollector() {
        synchronized (new java.lang.ref.WeakReference<>(null)) {
            opaque(null);
        }
    }

    // HAS 1 monitor-enter
    // NEEDS coarsen-locks
    void inARow() {
        add();
        add();
        add();
    }

    // HAS 2 monitor-enter
    void freeDuringCall() {
        add();
        opaque(null);
        add();
    }
}
