import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The library's backtracking matcher. */
public class Regex {
    static final Pattern[] PATTERNS = {
        Pattern.compile("\\b(ka|lo)\\w*(ru|sa)\\b"), Pattern.compile("(?m)^[a-m]+ [n-z]"), Pattern.compile("(\\w{2})\\1")
    };

    public static void main(String[] args) throws Exception {
        String text = Bench.prose(12_000);
        Bench.run(args, () -> {
            long sum = 0;
            for (Pattern pattern : PATTERNS) {
                for (Matcher matcher = pattern.matcher(text); matcher.find(); ) sum += matcher.start() + matcher.group().length();
            }
            return sum;
        });
    }
}
