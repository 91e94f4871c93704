/** String concatenation, case conversion and String.format, as in logging. */
public class Formatting {
    static long iteration(String[] names) {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            String name = names[i % names.length];
            String line = "request " + i + " by " + name.toUpperCase() + " took " + i * 37L % 1000 + "ms" + (i % 7 == 0 ? '!' : '.');
            if (i % 10 == 0) line = String.format("%-12s %5d %s", name, i, line.replace(' ', '_'));
            sum += line.length() + line.indexOf("took");
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        String[] names = Bench.prose(500).split("\\s");
        Bench.run(args, () -> iteration(names));
    }
}
