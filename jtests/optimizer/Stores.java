// Stores that need not happen, beside ones that look the same but must, and loads after paths meet.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.removed-store >= 2
// CHECK-STAT: rewrite.removed-zeroing >= 1
// CHECK-STAT: rewrite.removed-barrier >= 1
// CHECK-STAT: rewrite.redundant-load >= 1
// CHECK-STAT: rewrite.sunk-allocation >= 1
public class Stores {
    static final class Cell {
        int x, y;
        double weight;
        Cell next;

        Cell(Cell next, Cell other) {
            x = 0;
            weight = -0.0;
            this.next = next;
            y = other == null ? 0 : other.y + 1;
        }
    }

    static Cell kept;

    static int overwritten(Cell a, Cell b, int value) {
        a.y = a.y;
        b.x = b.x;
        a.x = value;
        a.x = value + 1;
        int seen = b.x;
        a.x = seen * 3;
        return seen;
    }

    static int clamped(Cell a, Cell b, int step) {
        b.y += step;
        a.y += step;
        if (a.y > 100) a.y = 100;
        if (b.y > 90) b.y = -90;
        return a.y * 1000 + b.y;
    }

    static int resetAfterUse(Cell other, int value) {
        other.y++;
        Cell cell = new Cell(null, null);
        kept = cell;
        cell.x = value;
        int seen = other.x;
        cell.x = 0;
        return seen;
    }

    static Cell tree(int depth) {
        return depth == 0 ? new Cell(null, null) : new Cell(tree(depth - 1), tree(depth - 1));
    }

    static int identities(Integer boxed, Long wide, int value) {
        return (Integer.valueOf(value) == boxed ? 1 : 0) + (wide == Long.valueOf(value) ? 2 : 0);
    }

    public static void main(String[] args) {
        Cell a = tree(1), b = tree(2);
        long hash = 0;
        for (int round = 0; round < 800; round++) {
            hash = hash * 31 + overwritten(a, round % 3 == 0 ? a : b, round) + clamped(a, round % 5 == 0 ? a : b, round % 40 - 15);
            hash = hash * 31 + resetAfterUse(b, round) + kept.x + Double.hashCode(kept.weight) + tree(round % 4).y;
            int value = round % 400 - 200;
            hash = hash * 31 + identities(round % 7 == 0 ? -128 : value, (long) value + round % 2, value);
            if (round % 100 == 99) System.out.println(hash);
        }
    }
}
