/** Each frame of a full stack has lost its code and has a handler. Unwinding them must not take quadratic time. */
public class Main {
    static int depth;

    static long fall(long left) {
        depth++;
        try {
            return left == 0 ? 0 : fall(left - 1) + 1;
        } finally {
            depth--;
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 100; round++) {
            fall(2);
        }
        try {
            fall(-1);
        } catch (StackOverflowError e) {
            System.out.println(depth);
        }
    }
}
