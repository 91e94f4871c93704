/** What the emitter does to straight code. */
class Simplification {
    int first, second;
    volatile int flag;

    static void opaque() {}

    // HAS 1 return (int 42)
    // NEEDS fold
    static int constants() {
        int six = 6;
        return six * (six + 1);
    }

    // HAS 1 binary add
    // HAS 1 binary mul
    static double keepsFloatIdentities(double x) {
        return (x + 0.0) * 1.0;
    }

    // HAS 1 binary mul
    // NEEDS value-numbering
    static int commonProduct(int x, int y) {
        return x * y + y * x;
    }

    // HAS 1 guard false null-check
    // HAS 1 guard true bounds-check
    // NEEDS dominated-checks
    static void checksOnce(int[] array, int index) {
        array[index] += 1;
    }

    // HAS 0 bounds-check
    static int maskedIndex(int[] table, int hash) {
        return table.length > 0 ? table[(table.length - 1) & hash] : 0;
    }

    // HAS 0 class-cast
    // HAS 1 is-subclass
    static Number castAfterTest(Object value) {
        return value instanceof Number ? (Number) value : null;
    }

    // HAS 0 load
    // NEEDS load-elimination
    int forwardsPastOtherField(Simplification other) {
        first = 1;
        other.second = 2;
        return first;
    }

    // HAS 1 load
    int mayAlias(Simplification other) {
        first = 1;
        other.first = 2;
        return first;
    }

    // HAS 3 int plain
    int callsAndVolatilesForget() {
        int sum = first;
        opaque();
        return sum + first + flag + first;
    }

    // HAS 0 branch
    // NEEDS selects
    static boolean conditionAsValue(int x, int y) {
        return x < y;
    }

    static boolean isDigit(int c) {
        return c >= '0' && c <= '9';
    }

    // HAS 2 branch
    // UNPROFILED
    // NEEDS thread-jumps
    static void threadsInlinedPredicate(int c) {
        if (isDigit(c)) opaque();
    }

    static Holder holderIfEven(int x, Object value) {
        return x % 2 == 0 ? new Holder(value) : null;
    }

    // HAS 0 new
    // BRANCHES 50 50
    // NEEDS thread-jumps
    static Object threadsNullOrNew(int x, Object value) {
        Holder holder = holderIfEven(x, value);
        return holder == null ? "none" : holder.value;
    }

    // HAS 0 switch
    // UNPROFILED
    // NEEDS thread-jumps
    static int threadsSwitch(int x, int y) {
        return switch (x < 0 ? 0 : y < 0 ? 1 : 2) {
            case 0 -> x * y;
            case 1 -> x / 3;
            default -> y / 5;
        };
    }

    // HAS 0 div
    // NEEDS fold
    static double halves(double x) {
        return x / 2;
    }

    // HAS 1 div
    static double thirds(double x) {
        return x / 3;
    }

    // HAS 1 mul
    // NEEDS fold
    static long twoRandomSteps(long x) {
        return (x * 0x5DEECE66DL + 11) * 0x5DEECE66DL + 11;
    }

    // HAS 1 initializing-store
    // NEEDS barriers
    static Object storesIntoNewObject(Object value) {
        return new Holder(value);
    }

    record Holder(Object value) {}
}
