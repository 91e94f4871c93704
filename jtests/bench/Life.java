/** A stencil over a grid, with small accessor methods. */
public class Life {
    final int size;
    final byte[] cells;

    Life(int size) {
        this.size = size;
        cells = new byte[size * size];
    }

    int at(int x, int y) {
        return x < 0 || y < 0 || x >= size || y >= size ? 0 : cells[y * size + x];
    }

    Life next() {
        Life next = new Life(size);
        for (int y = 0; y < size; y++) {
            for (int x = 0; x < size; x++) {
                int around = -at(x, y);
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) around += at(x + dx, y + dy);
                }
                next.cells[y * size + x] = (byte) (around == 3 || around == 2 && at(x, y) == 1 ? 1 : 0);
            }
        }
        return next;
    }

    public static void main(String[] args) throws Exception {
        var dice = new Bench.Dice();
        Life first = new Life(100);
        for (int i = 0; i < first.cells.length; i++) first.cells[i] = (byte) dice.below(2);
        Bench.run(args, () -> {
            Life life = first;
            for (int generation = 0; generation < 25; generation++) life = life.next();
            return (long) java.util.Arrays.hashCode(life.cells);
        });
    }
}
