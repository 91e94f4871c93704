// flags: -XX:-OmitStackTraceInFastThrow
/** The helpful text of NullPointerException, for each kind of instruction and of null expression. */
public class NullMessages {
    NullMessages next;
    NullMessages[] many;
    long wide;
    static NullMessages shared;
    static int[][][][][][][] deep = new int[1][1][1][1][1][1][];

    static NullMessages none(String text, StringBuilder builder, Object[] rest, int[][] numbers) {
        return null;
    }

    static int zero() {
        return 0;
    }

    void fail(int which, long gap, NullMessages parameter, int[] indices) throws Throwable {
        long[] longs = null;
        byte[] bytes = null;
        Object[][] grid = new Object[400][];
        switch (which) {
            case 0 -> parameter.wide = gap;
            case 1 -> gap = parameter.wide;
            case 2 -> longs[0] = 1;
            case 3 -> gap = bytes[0];
            case 4 -> gap = longs.length;
            case 5 -> throw (Throwable) null;
            case 6 -> {
                synchronized (shared) {
                    gap++;
                }
            }
            case 7 -> next.next = null;
            case 8 -> none(null, null, null, null).toString();
            case 9 -> gap = many[zero()].wide;
            case 10 -> grid[300][indices[0]] = this;
            case 11 -> grid[indices[0]][0] = this;
            case 12 -> grid[which + 1][0] = this;
            case 13 -> deep[0][0][0][0][0][0][0] = 1;
            case 14 -> (gap > 0 ? parameter : next).hashCode();
            case 15 -> ((Comparable<String>) (Object) parameter).compareTo("");
            case 16 -> {
                parameter = next;
                parameter.fail(0, 0, null, null);
            }
            case 17 -> new NullMessages().next.next = null;
            case 18 -> grid[zero()][0] = this;
            case 19 -> gap = (new Object[1][])[0].length;
            case 20 -> {
                which++;
                grid[which][0] = this;
            }
            case 21 -> System.arraycopy(null, 0, indices, 0, 0);
            default -> throw new NullPointerException();
        }
    }

    public static void main(String[] args) throws Throwable {
        for (int which = 0; which <= 22; which++) {
            try {
                new NullMessages().fail(which, 1, null, new int[1]);
            } catch (NullPointerException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
