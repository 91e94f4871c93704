/** Strided array stores: the sieve of Eratosthenes. */
public class Sieve {
    static long sumOfPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        long sum = 0;
        for (int n = 2; n < limit; n++) {
            if (composite[n]) continue;
            sum += n;
            for (int multiple = 2 * n; multiple < limit; multiple += n) composite[multiple] = true;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, () -> sumOfPrimes(1_000_000));
    }
}
