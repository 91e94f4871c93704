// An object is new only until a loop starts: a later iteration finds its fields written, and may find it promoted.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.unrolled-loop >= 2
// CHECK-STAT: rewrite.removed-poll >= 2
public class NewBeforeLoop {
    static final class Cell {
        int count;
        int[] latest;
    }

    static final Cell[] cells = new Cell[1];
    static Cell kept;
    static int sum;

    static void clears(int index, int limit) {
        limit &= 63;
        Cell cell = new Cell();
        cells[0] = cell;
        Cell other = cells[index];
        for (int i = 0; ; i++) {
            cell.count = 0;
            if (i >= limit) return;
            sum += other.count;
            cell.count += i + 1;
            sum += cell.count;
        }
    }

    static void refers(int[] first, int limit) {
        limit &= 63;
        Cell cell = new Cell();
        kept = cell;
        Object next = first;
        for (int i = 0; ; i++) {
            cell.latest = (int[]) next;
            if (i >= limit) return;
            next = new int[] {i};
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 200; round++) {
            clears(0, 40 + round % 20);
            refers(new int[1], 40 + round % 20);
            sum += kept.latest[0];
        }
        System.out.println(sum);
    }
}
