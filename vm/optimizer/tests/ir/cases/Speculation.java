/** What a profile changes. */
class Speculation {
    interface Shape { int area(); }
    static class Square implements Shape { public int area() { return 4; } }
    static class Circle implements Shape { public int area() { return 3; } }
    static class Line implements Shape { public int area() { return 0; } }
    static class Dot implements Shape { public int area() { return 1; } }
    static class Only { int get() { return 7; } }

    static void opaque() {}

    // BRANCHES 100 0
    // HAS 0 call
    // HAS 1 unreached
    // NEEDS prune
    static void coldBranch(int x) {
        if (x < 0) opaque();
    }

    // BRANCHES 100 0
    // HAS 0 guard
    // HAS 1 deoptimize
    static void coldThreeWayComparison(double x, double y) {
        if (x < y) opaque();
    }

    // RECEIVERS Square
    // HAS 1 type-profile
    // HAS 1 return (int 4)
    // NEEDS type-profiles inline
    static int oneReceiver(Shape shape) {
        return shape.area();
    }

    // RECEIVERS Square Circle
    // HAS 1 branch
    // HAS 0 call
    static int twoReceivers(Shape shape) {
        return shape.area();
    }

    // RECEIVERS Square Circle Line Dot
    // HAS 0 call
    // NEEDS polymorphic
    static int fourReceivers(Shape shape) {
        return shape.area();
    }

    // BRANCHES 50 50
    // HAS 4 branch
    // HAS 1 call
    // NEEDS base-cases
    static int recursion(int n) {
        return n < 2 ? n : 3 * recursion(n / 2);
    }

    // HAS 1 call interface
    static int unknownReceiver(Shape shape) {
        return shape.area();
    }

    // HAS 1 return (int 7)
    // NEEDS class-hierarchy
    static int noOverride(Only only) {
        return only.get();
    }

    // HAS 1 deoptimize
    // HAS 0 caught
    static int handlerNeverRan() {
        try {
            opaque();
            return 0;
        } catch (RuntimeException e) {
            return 1;
        }
    }

    // UNPROFILED
    // HAS 0 guard
    // HAS 0 deoptimize
    // HAS 2 call raise
    // HAS 2 caught
    static int checksThrowWithoutProfile(int[] array) {
        try {
            return array[3];
        } catch (RuntimeException e) {
            return e instanceof NullPointerException ? 1 : 2;
        }
    }

    // UNPROFILED
    // HAS 0 call raise
    // NEEDS ignored-exceptions
    static int ignoredExceptionsAreNotMade(int[] array) {
        try {
            return array[3];
        } catch (RuntimeException e) {
            return 1;
        }
    }

    // UNPROFILED
    // HAS 1 monitor-enter
    // HAS 2 monitor-exit
    // HAS 1 throw
    synchronized void unlocksOnThrow() {
        opaque();
    }

    // UNPROFILED
    // HAS 2 call link
    // HAS 0 deoptimize
    static String linksWithoutProfile(int x) {
        return "x" + x;
    }

    // HAS 1 kernel copy
    // HAS 1 unary bit-count
    // HAS 0 call
    // NEEDS intrinsics
    static void intrinsics(int[] from, int[] to, long bits) {
        System.arraycopy(from, 0, to, 0, Long.bitCount(bits));
    }
}
