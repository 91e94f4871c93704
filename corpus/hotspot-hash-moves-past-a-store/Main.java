import java.util.Arrays;

public class Main {
    static final char[] table = new char[18];

    static int hashThenStore() {
        int hash = Arrays.hashCode(table);
        table[1] += 1;
        return hash;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++) {
            sum = sum * 31 + hashThenStore();
        }
        System.out.println(sum);
    }
}
