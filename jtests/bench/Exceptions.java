/** Throwing through several frames: the library's exceptions with traces, and a traceless one as control flow. */
public class Exceptions {
    static final class Found extends RuntimeException {
        final int value;

        Found(int value) {
            super(null, null, false, false);
            this.value = value;
        }
    }

    static int cleanups;

    static void search(int depth, int n) {
        if (depth == 0) throw new Found(n);
        try {
            search(depth - 1, n * 3 + 1);
        } finally {
            if (depth == 2) cleanups++;
        }
    }

    static long iteration() {
        String[] fields = {"12", "-7", "n/a", "4096", "31", "77", "1e3", "0"};
        long sum = cleanups = 0;
        for (int i = 0; i < 4000; i++) {
            try {
                sum += Integer.parseInt(fields[i % fields.length]);
                search(i % 5, i);
            } catch (NumberFormatException e) {
                sum += e.getMessage().length();
            } catch (Found found) {
                sum += found.value;
            }
        }
        return sum + cleanups;
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, Exceptions::iteration);
    }
}
