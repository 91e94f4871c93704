/** Stores that are left out, and what memory is known to hold. */
class Stores {
    record Pair(Object left, Object right) {}

    int x, y;
    volatile int flag;

    Stores(int y) {
        x = 0;
        this.y = y;
    }

    static Object opaque() { return null; }

    // HAS 1 store field
    // NEEDS store-elimination
    void overwritten(int value) {
        x = value;
        y = y;
        x = value + 1;
    }

    // HAS 2 store field
    int seenThroughAlias(Stores other, int value) {
        int seen = other.y;
        x = value;
        seen += other.x;
        x = 0;
        return seen;
    }

    // HAS 1 int volatile
    // HAS 1 int ordered
    // NEEDS store-elimination
    void oneFence(int value) {
        flag = value;
        flag = value + 1;
    }

    // HAS 1 int volatile
    // HAS 0 = new
    void fenceOutlivesRemovedObject(int value) {
        Stores local = new Stores(value);
        flag = value;
        local.flag = value;
    }

    // HAS 1 load field
    // NEEDS load-elimination
    int afterMerge() {
        if (x > 100) x = 100;
        return x;
    }

    // LOOP 1 load field
    // NEEDS intrinsics
    void spin() {
        while (x == 0) Thread.onSpinWait();
    }

    // HAS 1 store field
    // NEEDS zeroing
    static Stores alreadyZero(int y) {
        return new Stores(y);
    }

    // HAS 2 initializing-store
    // NEEDS escape-analysis barriers
    static Pair allocatedAfterCalls() {
        return new Pair(opaque(), opaque());
    }
}
