// Counted loops whose counter, limit or trip count overflows.
public class Counters {
    static long upTo(int start, int limit, int stride) {
        long sum = 0;
        int trips = 0;
        for (int i = start; i < limit && trips < 40; i += stride, trips++) sum = sum * 3 + i;
        return sum + trips;
    }

    static long inclusive(int start, int limit) {
        long sum = 0;
        for (int i = start; i <= limit; i++) {
            sum += i;
            if (i == Integer.MIN_VALUE + 2) break;
        }
        return sum;
    }

    static long narrow(int start) {
        long sum = 0;
        for (byte b = (byte) start; b > 0; b += 3) sum += b;
        for (short s = (short) (start << 8); s > 0; s += 100) sum += s;
        for (char c = (char) (start & 7); c < 100; c--) sum += c;
        return sum;
    }

    static long wide(long start) {
        long sum = 0;
        for (long i = start; i > 0; i += Long.MAX_VALUE / 5) sum ^= i;
        return sum;
    }

    static int finalValue(int start, int limit) {
        int i = start;
        while (i < limit) i += 7;
        return i;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 200; i++) upTo(0, 20, 1 + i % 2);
        for (int n = 0; n < 8; n++) {
            System.out.println(upTo(Integer.MAX_VALUE - 9, Integer.MAX_VALUE, n + 1));
            System.out.println(upTo(Integer.MIN_VALUE, Integer.MAX_VALUE - n, 1 << 29));
            System.out.println(upTo(n, 3, -1));
            System.out.println(inclusive(Integer.MAX_VALUE - 5, Integer.MAX_VALUE - n));
            System.out.println(narrow(120 + n));
            System.out.println(wide(n));
            System.out.println(finalValue(n - 4, n * n - 9));
        }
    }
}
