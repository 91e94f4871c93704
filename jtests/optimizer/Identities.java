// Removed objects keep their identity across merges, loops, escapes and deoptimization.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.removed-allocation >= 3
// CHECK-STAT: rewrite.removed-lock >= 1
public class Identities {
    static final class Cell {
        byte small;
        int value;
        Cell link;

        Cell(int value) { this.value = value; }
    }

    static Cell escaped = new Cell(0);

    static int aliasedAtMerge(int n) {
        Cell first = new Cell(1), second = new Cell(2), chosen = n % 2 == 0 ? first : second;
        chosen.value += 10;
        return first.value * 100 + second.value + (chosen == first ? 5000 : 0);
    }

    static int swappedInLoop(int n) {
        Cell a = new Cell(1), b = new Cell(n);
        for (int i = 0; i < n % 7; i++) {
            Cell next = new Cell(a.value + b.value);
            next.small = (byte) (a.small + 100);
            a = b;
            b = next;
        }
        return a.value + b.small;
    }

    static int escapesSometimes(int n) {
        Cell outer = new Cell(n), inner = new Cell(-n);
        outer.link = inner;
        inner.link = outer;
        if (n % 16 == 0) escaped = inner;
        outer.value++;
        return n % 16 == 0 ? escaped.link.value : inner.link.link.value;
    }

    static boolean lockedAtSurprise(int n) {
        Cell cell = new Cell(n);
        synchronized (cell) {
            return n == 1990 && Thread.holdsLock(cell);
        }
    }

    static int boxes(int n) {
        Integer box = n % 300;
        Long wide = (long) -(n % 200);
        if (n == 1801 || n == 1999) return (box == Integer.valueOf(n % 300) ? 1 : 0) + (wide == Long.valueOf(-(n % 200)) ? 2 : 0);
        return box + wide.intValue();
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int n = 0; n < 2000; n++) {
            hash = hash * 31 + aliasedAtMerge(n) + swappedInLoop(n) + escapesSometimes(n) + boxes(n) + (lockedAtSurprise(n) ? 9 : 0);
            if (n % 200 == 199) System.out.println(hash);
        }
    }
}
