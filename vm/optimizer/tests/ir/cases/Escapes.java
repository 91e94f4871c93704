import java.util.ArrayList;

/** Partial escape analysis. */
class Escapes {
    record Point(double x, double y) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }
    static class Node { Node next; int count; Task task; }
    interface Task { int run(); }
    static class Small implements Task { public int run() { return 1; } }
    static class Large implements Task { public int run() { return 2; } }

    static void opaque(Object value) {}

    // HAS 0 = new
    // NEEDS escape-analysis
    static double carriedByLoop(int count) {
        Point sum = new Point(0, 0);
        for (int i = 0; i < count; i++) sum = sum.plus(new Point(i, 1));
        return sum.x;
    }

    // HAS 0 = new
    static double oneOfTwo(boolean which, double x) {
        return (which ? new Point(x, 1) : new Point(2, x)).y;
    }

    // HAS 0 = new
    // HAS 0 jump
    // NEEDS unroll
    static int chainOfNewObjects(int x) {
        Node first = new Node(), second = new Node();
        first.next = second;
        first.count = second.count = x;
        second.next = null;
        int sum = 0;
        for (Node node = first; node != null; node = node.next) sum += node.count;
        return sum;
    }

    // HAS 1 = new
    // LOOP 0 store
    static Node escapesAfterLoop(int count) {
        Node node = new Node();
        for (int i = 0; i < count; i++) node.count += i;
        return node;
    }

    // BRANCHES 99 1
    // HAS 1 = new
    // HAS 1 store
    // HAS 0 load
    static int escapesOnRarePath(int x) {
        Node node = new Node();
        node.count = x;
        if (x < 0) {
            opaque(node);
            return 0;
        }
        opaque(null);
        return node.count;
    }

    // HAS 0 = new
    // HAS 0 monitor
    // HAS 1 call
    static int lockedCycleAcrossCall() {
        Node node = new Node();
        node.next = node;
        synchronized (node) {
            opaque(null);
        }
        return node.next.count;
    }

    // HAS 0 = new
    static int smallArray(int x) {
        int[] pair = {x, 2};
        opaque(null);
        return pair[0] + pair[1];
    }

    // HAS 1 = new
    static int variableIndex(int x) {
        return new int[] {1, 2}[x];
    }

    // HAS 0 = new
    // HAS 1 return (int 1)
    // NEEDS late-inline
    static int receiverFromField() {
        Node node = new Node();
        node.task = new Small();
        opaque(null);
        return node.task.run();
    }

    // BRANCHES 100 0
    // HAS 0 = new
    static Object iterator(ArrayList<Object> list) {
        return list.iterator().hasNext() ? list : null;
    }

    static Object[] link(Object next) { return new Object[] {next}; }
    static Object[] ten(Object a) { return link(link(link(link(link(link(link(link(link(link(a)))))))))); }

    // HAS 129 new-array
    static int longChainIsCut() {
        return ten(ten(ten(ten(ten(ten(ten(ten(ten(ten(ten(ten(ten(null))))))))))))).length;
    }
}
