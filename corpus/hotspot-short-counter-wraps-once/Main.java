public class Main {
    static long count;

    static void countTen() {
        int round = 0;
        do {
            short counter = Short.MIN_VALUE;
            do {
                count++;
                counter--;
            } while (counter > 32763);
        } while (++round < 2);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1_000_000; i++) {
            countTen();
        }
        System.out.println(count);
    }
}
