import java.util.Arrays;
import java.util.concurrent.Callable;

/** The timing loop and the source of input that all benchmarks share. */
final class Bench {
    private Bench() {}

    /** Repeats the iteration for args[0] milliseconds, then prints its result and the median of the later times. */
    static void run(String[] args, Callable<Long> iteration) throws Exception {
        long deadline = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) : 2500) * 1_000_000;
        long[] times = new long[64];
        int count = 0;
        long checksum = 0;
        while (count < 3 || System.nanoTime() < deadline) {
            long start = System.nanoTime();
            long result = iteration.call();
            if (count == times.length) times = Arrays.copyOf(times, count * 2);
            times[count++] = System.nanoTime() - start;
            if (count > 1 && result != checksum) throw new AssertionError("iteration " + count + " gave another result");
            checksum = result;
        }
        Arrays.sort(times, count / 2, count);
        System.out.println("checksum=".concat(Long.toString(checksum)));
        System.out.println("nanos=".concat(Long.toString(times[(count / 2 + count) / 2])));
    }

    /** A generator of numbers without the atomic update of java.util.Random. */
    static final class Dice {
        private long state = 88172645463325252L;

        int below(int bound) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            return (int) ((state >>> 32) * bound >>> 32);
        }
    }

    /** Words of which a few are frequent and many are rare, as in prose. */
    static String prose(int words) {
        String[] syllables = {"ka", "lo", "mi", "ne", "ru", "sa", "ti", "vor", "wen", "zu", "an", "el"};
        Dice dice = new Dice();
        StringBuilder text = new StringBuilder();
        for (int i = 1; i <= words; i++) {
            int word = dice.below(1 + dice.below(1 + dice.below(5000)));
            do {
                text.append(syllables[word % syllables.length]);
                word /= syllables.length;
            } while (word > 0);
            text.append(i % 12 == 0 ? '\n' : ' ');
        }
        return text.toString();
    }
}
