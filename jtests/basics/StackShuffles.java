// Compound assignments used as values make javac emit every form of dup.
public class StackShuffles {
    int i;
    long l;
    static long sl;
    static int si;

    static long shuffle(StackShuffles x, int[] ints, long[] longs, double[] doubles, int n) {
        int a = x.i += n;
        long b = x.l = x.l * 3 + a;
        int c = ints[n & 1] += a;
        long d = longs[n & 1] += b;
        long e = longs[1]++ + --x.l + sl++ + (si -= c);
        double f = doubles[0] = doubles[1] += 0.25;
        n += n++ * ++n - n--;
        n += 1000;
        n -= 40000;
        x.discarded();
        return a + b + c + d + e + (long) (f * 4) + n;
    }

    long discarded() {
        return l++;
    }

    public static void main(String[] args) {
        var x = new StackShuffles();
        int[] ints = new int[2];
        long[] longs = new long[2];
        double[] doubles = new double[2];
        for (int n = -10; n < 30; n++) System.out.println(shuffle(x, ints, longs, doubles, n));
    }
}
