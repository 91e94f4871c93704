// Objects and locks that were optimized away reappear with their identities, cycles and contents.
// CHECK-RUN: warm
// CHECK-STAT: deopts >= 1
public class VirtualObjects {
    static final class Pair {
        byte small;
        double real;
        Pair other;
        long[] array;
    }

    static Pair escaped;

    static long run(int n) {
        Pair a = new Pair(), b = new Pair();
        Pair alias = a;
        a.other = b;
        b.other = a;
        a.array = b.array = new long[] {n, -n};
        a.small = (byte) n;
        b.real = n / 4.0;
        Integer box = n & 63;
        synchronized (a) {
            synchronized (b) {
                if (n == 2500) {
                    escaped = b;
                    b.other.array[1] = 9;
                    System.out.println(Thread.holdsLock(a) && Thread.holdsLock(b) && b.other == alias && box == Integer.valueOf(n & 63));
                }
                alias.small++;
            }
        }
        return a.small + (long) a.other.real + b.array[1] + box;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int n = 0; n < 3000; n++) sum = sum * 3 + run(n);
        System.out.println(sum);
        System.out.println(escaped.other.small);
        System.out.println(escaped.other.other == escaped && !Thread.holdsLock(escaped));
    }
}
