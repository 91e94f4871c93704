public class Main {
    static int sum;

    // The first exit can only be taken in the peeled iteration, and comes before the rest of the loop.
    static int test(int limit, int rare, int stop) {
        for (int i = 0; i < limit; i++) {
            if (i == rare) {
                if (stop == 1) {
                    return i;
                }
                sum++;
            }
            if (stop == 1) {
                return -1;
            }
            sum += i;
        }
        return sum;
    }

    public static void main(String[] args) {
        for (int round = 0; round < 60; round++) {
            System.out.println(test(20, round & 1, round % 7 == 0 ? 1 : 0));
        }
    }
}
