/** What leaves loops. */
class Loops {
    int[] data;
    int scale;
    volatile boolean stop;

    // BRANCHES 1 99
    // LOOP 0 guard
    // LOOP 0 load field
    // NEEDS hoist
    void invariantFields() {
        for (int i = 0; i < data.length; i++) data[i] *= scale;
    }

    // BRANCHES 1 99
    // LOOP 0 guard
    // NEEDS range-checks
    static void stencil(int[] from, int[] to, int count, int offset) {
        for (int i = 1; i < count; i += 2) to[offset - i] = from[i - 1] + from[3 * i];
    }

    // BRANCHES 1 99
    // LOOP 0 guard
    // LOOP 0 load element reference
    static double matrixRow(double[][] matrix, int row, int count) {
        double sum = 0;
        for (int column = count - 1; column >= 0; column--) sum += matrix[row][column];
        return sum;
    }

    // BRANCHES 1 99
    // LOOP 5 bounds-check
    static int indirectIndex(int[] indices, int[] values) {
        int sum = 0;
        for (int index : indices) sum += values[index];
        return sum;
    }

    // BRANCHES 1 99
    // LOOP 5 load element
    // LOOP 1 poll
    // NEEDS unroll
    static int hash(int[] values) {
        int hash = 0;
        for (int value : values) hash = 31 * hash + value;
        return hash;
    }

    // BRANCHES 1 99
    // LOOP 4 vector binary add int
    // HAS 4 vector extract
    // NEEDS vectorize
    static int sum(int[] values) {
        int sum = 0;
        for (int value : values) sum += value;
        return sum;
    }

    // BRANCHES 1 99
    // LOOP 4 vector store double
    // HAS 1 select
    static void scaleWithOffset(double[] from, double[] to, double factor, int offset) {
        for (int i = 0; i < to.length; i++) to[i] += factor * from[i + offset];
    }

    // BRANCHES 1 99
    // HAS 0 vector
    static double orderMatters(double[] values, int[] counts) {
        double sum = 0;
        for (double value : values) sum += value;
        for (int i = 1; i < counts.length; i++) counts[i] += counts[i - 1];
        return sum;
    }

    // BRANCHES 1 99
    // HAS 1 binary mul
    // NEEDS idle-loops
    static int onlyCounts(int count, int by) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += by;
        return sum;
    }

    // HAS 0 poll
    // HAS 9 load element
    // NEEDS unroll
    static int neighbours(int[] grid, int centre, int width) {
        int sum = 0;
        for (int dy = -1; dy <= 1; dy++) {
            for (int dx = -1; dx <= 1; dx++) sum += grid[centre + dy * width + dx];
        }
        return sum;
    }

    // BRANCHES 1 99
    // LOOP 0 guard
    static void smooths(int[] from, int[] to) {
        for (int i = 0; i < to.length; i++) {
            int sum = 0;
            for (int k = 0; k < 3; k++) sum += from[i + k];
            to[i] = sum;
        }
    }

    // BRANCHES 1 99
    // LOOP 0 guard
    static void twoCounters(int[] from, int[] to, int start) {
        for (int i = 0, j = start; i < from.length; i++, j -= 2) to[j] = from[i];
    }

    // BRANCHES 1 199
    // WIDE
    // HAS 1 kernel lanes int { load 0 splat binary mul 0 1 sum-wide 2 }
    // NEEDS wide-vectors
    static long wideSum(int[] values) {
        long sum = 0;
        for (int value : values) sum += value * 3;
        return sum;
    }

    // BRANCHES 1 9
    // HAS 0 poll
    // HAS 1 long-loop
    // NEEDS short-loops
    static int fewTrips(int count) {
        int hash = 0;
        for (int i = 0; i < count; i++) hash = 31 * hash + i;
        return hash;
    }

    // BRANCHES 1 99
    // LOOP 0 guard
    // NEEDS strides
    static void strided(boolean[] flags, int first, int last, int stride) {
        for (int i = first; i <= last; i += stride) flags[i - 1] = true;
    }

    // BRANCHES 1 99
    // HAS 2 branch
    // LOOP 1 branch
    // NEEDS rotate
    static int halvings(long x) {
        int count = 0;
        for (; x > 1; x >>= 1) count++;
        return count;
    }

    // BRANCHES 1 9
    // HAS 2 poll
    static int mayWrap(int last) {
        int hash = 0;
        for (int i = 0; i <= last; i++) hash = 31 * hash + i;
        return hash;
    }

    // BRANCHES 1 6
    // LOOP 2 branch
    // HAS 2 long-loop
    // NEEDS unswitch
    static int eitherWay(int count, int mode) {
        int hash = 0;
        for (int i = 0; i < count; i++) {
            if (mode > 0) hash *= i; else hash -= i;
        }
        return hash;
    }

    // BRANCHES 1 6
    // HAS 1 binary mul
    // LOOP 0 binary mul
    // NEEDS peel
    static int firstIsSpecial(int count, int seed) {
        int hash = seed;
        boolean first = true;
        for (int i = 0; i < count; i++) {
            if (first) hash *= seed; else hash -= i;
            first = false;
        }
        return hash;
    }

    // LOOP 2 load field
    // LOOP 1 poll
    int volatileKeepsLoads() {
        int sum = 0;
        while (!stop) sum += scale;
        return sum;
    }

    // UNPROFILED
    // LOOP 1 binary div
    static int divisionStaysBehindItsCheck(int count, int x, int y) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += x / y;
        return sum;
    }

    // OSR
    // HAS 1 poll
    // HAS 2 long-loop
    // HAS 1 monitor-exit
    synchronized int enteredInNestedLoop(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            for (int j = 0; j < i; j++) sum ^= j;
        }
        return sum;
    }
}
