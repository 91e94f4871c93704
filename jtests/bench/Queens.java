/** Recursive calls: counts the ways to place queens on a board. */
public class Queens {
    static boolean safe(int[] columns, int row, int column) {
        for (int earlier = 0; earlier < row; earlier++) {
            int distance = Math.abs(columns[earlier] - column);
            if (distance == 0 || distance == row - earlier) return false;
        }
        return true;
    }

    static long place(int[] columns, int row) {
        if (row == columns.length) return 1;
        long ways = 0;
        for (int column = 0; column < columns.length; column++) {
            if (safe(columns, row, column)) {
                columns[row] = column;
                ways += place(columns, row + 1);
            }
        }
        return ways;
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, () -> place(new int[10], 0));
    }
}
