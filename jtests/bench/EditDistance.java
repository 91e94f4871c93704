/** Dynamic programming over two strings. */
public class EditDistance {
    static long distance(String a, String b) {
        int[] previous = new int[b.length() + 1], current = new int[b.length() + 1];
        for (int j = 0; j < previous.length; j++) previous[j] = j;
        for (int i = 1; i <= a.length(); i++) {
            current[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int replace = previous[j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                current[j] = Math.min(replace, Math.min(previous[j], current[j - 1]) + 1);
            }
            int[] spare = previous;
            previous = current;
            current = spare;
        }
        return previous[b.length()];
    }

    public static void main(String[] args) throws Exception {
        String text = Bench.prose(1000), a = text.substring(0, 800), b = text.substring(800, 1600);
        Bench.run(args, () -> distance(a, b));
    }
}
