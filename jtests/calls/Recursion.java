// Deep, mutual and tree-shaped recursion.
public class Recursion {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static int ackermann(int m, int n) {
        return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
    }

    static boolean even(long n) {
        return n == 0 || odd(n - 1);
    }

    static boolean odd(long n) {
        return n != 0 && even(n - 1);
    }

    static double harmonic(int n) {
        return n == 0 ? 0 : 1.0 / n + harmonic(n - 1);
    }

    public static void main(String[] args) {
        System.out.println(fib(20));
        System.out.println(ackermann(2, 40));
        System.out.println(even(3001));
        System.out.println(harmonic(2000));
    }
}
