// The exceptions that instructions throw, their messages, and which wins when two apply.
public class Implicit {
    int field;

    static long provoke(int kind, Implicit none, int[] noArray, Object text, int zero) {
        return switch (kind) {
            case 0 -> 1 / zero;
            case 1 -> 1L % zero;
            case 2 -> none.field;
            case 3 -> none.field = 1 / zero;
            case 4 -> noArray.length;
            case 5 -> noArray[-1] = 0;
            case 6 -> (new long[2])[zero + 2];
            case 7 -> ((Object[]) new Integer[1])[1 + zero] == text ? 1 : 0;
            case 8 -> (((Object[]) new Integer[1])[1] = text).hashCode();
            case 9 -> (((Object[]) new Integer[1])[0] = text).hashCode();
            case 10 -> new byte[zero - 1].length;
            case 11 -> (Integer) text;
            case 12 -> none.hashCode();
            case 13 -> throw (RuntimeException) (Object) none;
            case 14 -> {
                synchronized (none) {
                    yield 0;
                }
            }
            default -> ((Comparable<?>) (Object) none).compareTo(null);
        };
    }

    public static void main(String[] args) {
        for (int round = 0; round < 6; round++) {
            for (int kind = 0; kind < 16; kind++) {
                try {
                    System.out.println(provoke(kind, null, null, "text", 0));
                } catch (RuntimeException e) {
                    if (round % 5 == 0) System.out.println(e instanceof NullPointerException ? e.getClass() : e);
                }
            }
        }
    }
}
