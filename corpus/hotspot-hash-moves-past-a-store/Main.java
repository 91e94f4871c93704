import java.util.*;

public class Main {
    static final char[] table = new char[18];

    static long test() {
        long sum = Arrays.hashCode(table);
        table[1] += 1;
        for (int i = 0; i < 2; i++) {}
        return sum;
    }

    public static void main(String[] args) {
        for (int i2 = 0; i2 < 9; i2++) {
            System.out.println(test());
        }
    }
}
