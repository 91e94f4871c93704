// Fields of every width, packed side by side, inherited and hidden, must not disturb each other.
public class Fields {
    static class Base {
        byte b;
        long l;
        char c;
        Object o;
        boolean z;
        int hidden = 1;
    }

    static class Derived extends Base {
        short s;
        double d;
        byte b2;
        float f;
        volatile long vl;
        volatile byte vb;
        int hidden = 2;
    }

    static byte sb;
    static char sc;
    static short ss;
    static volatile double sd;
    static final long CONSTANT = 1L << 40;

    static void set(Derived x, int n) {
        x.b = (byte) n;
        x.l = n * 0x100000001L;
        x.c = (char) n;
        x.o = n % 2 == 0 ? null : "odd";
        x.z = n < 0;
        x.s = (short) n;
        x.d = n / 3.0;
        x.b2 = (byte) ~n;
        x.f = n / 7f;
        x.vl = ~x.l;
        x.vb = (byte) (n >> 4);
        sb += n;
        sc -= n;
        ss *= 3;
        ss ^= n;
        sd += n;
    }

    static void show(Derived x) {
        for (long value : new long[] {x.b, x.l, x.c, x.s, x.b2, x.vl, x.vb, sb, sc, ss}) System.out.println(value);
        System.out.println(x.o);
        System.out.println(x.z);
        System.out.println(x.d + x.f + sd);
        System.out.println(x.hidden * 10 + ((Base) x).hidden + CONSTANT);
    }

    public static void main(String[] args) {
        Derived x = new Derived();
        show(x);
        for (int n : new int[] {-1, 128, 0x8000, 0x12345, Integer.MIN_VALUE}) {
            set(x, n);
            show(x);
        }
    }
}
