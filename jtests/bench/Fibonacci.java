/** The bare cost of a static call. */
public class Fibonacci {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, () -> (long) fib(30));
    }
}
