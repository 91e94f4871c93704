import java.util.HashMap;
import java.util.Map;

/** Splitting text, and a hash map with string keys and boxed counts. */
public class WordCount {
    static long count(String text) {
        Map<String, Integer> counts = new HashMap<>();
        for (String line : text.split("\n")) {
            for (String word : line.split(" ")) counts.merge(word, 1, Integer::sum);
        }
        long sum = 0;
        for (var entry : counts.entrySet()) sum += (long) entry.getKey().length() * entry.getValue() * entry.getValue();
        return sum;
    }

    public static void main(String[] args) throws Exception {
        String text = Bench.prose(50_000);
        Bench.run(args, () -> count(text));
    }
}
