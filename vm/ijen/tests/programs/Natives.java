import java.nio.ByteBuffer;
import java.util.Arrays;

/** The Java half of the JNI test; the other is natives.c. */
public class Natives {
    static long counter = 1;
    byte small = -3;
    float ratio = 1.5f;
    String text = "field";

    Natives() {}

    Natives(float ratio, String text) {
        this.ratio = ratio;
        this.text = text;
    }

    static native double sum(boolean z, byte b, char c, short s, int i, long j, float f1, double d1, float f2, double d2,
            float f3, double d3, float f4, double d4, float f5, int last, String text);
    static native int overloaded(int value);
    static native int overloaded(long[] values);
    static native byte registered();
    static native void rebind(boolean toNothing);
    static native void missing(int value);
    synchronized native void fields();
    static native Object calls(Natives receiver);
    static native String strings(String text);
    static native Object[] arrays(int[] ints, double[] doubles);
    static native void fail(int how);
    static native String references(Object object);
    static native ByteBuffer buffer();
    static native boolean blankStringHasNoCharacters();
    static native Class<?> find(String name);
    static native void fromAnotherThread();

    float mix(byte b, float f, long j, double d, String s) {
        System.gc();
        return (float) (b + f + j + d + s.length());
    }

    static void report(String what) {
        System.out.println(what + " on " + Thread.currentThread().getName());
    }

    static void thrower() {
        throw new IllegalStateException("from Java");
    }

    static long sumOfRegistered() {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += registered();
        return sum;
    }

    public static void main(String[] args) {
        System.loadLibrary("natives");
        // The first call of a method binds it, and later ones go through its stub.
        callEach();
        callEach();
        System.out.println(blankStringHasNoCharacters());
        for (String name : new String[] {null, "n".repeat(1 << 16)}) {
            try {
                System.out.println(find(name));
            } catch (NoClassDefFoundError e) {
                System.out.println(e.getMessage().split(":")[0]);
            }
        }
        for (int how = 0; how < 3; how++) {
            try {
                for (int round = 0; round < 10; round++) counter += sumOfRegistered();
                System.out.println(counter);
                rebind(how == 1);
            } catch (UnsatisfiedLinkError e) {
                System.out.println(e);
            }
        }
    }

    static void callEach() {
        System.out.println(sum(true, (byte) -1, '\uffff', (short) -2, 3, 1L << 40, 1, 2, 3, 4, 5, 6, 7, 8, 9.5f, 10, "abc"));
        System.out.println(overloaded(1) + " " + overloaded(new long[7]) + " " + registered());
        Natives natives = new Natives();
        natives.fields();
        System.out.println(natives.small + " " + natives.ratio + " " + natives.text + " " + counter);
        Natives made = (Natives) calls(new Natives() {
            @Override
            float mix(byte b, float f, long j, double d, String s) {
                return 1000;
            }
        });
        System.out.println(made.ratio + " " + made.text);
        System.out.println(strings("a\0é€\ud83d\ude00"));
        int[] ints = {1, 2, 3};
        double[] doubles = {0.5, 1.5};
        System.out.println(Arrays.deepToString(arrays(ints, doubles)) + Arrays.toString(ints) + Arrays.toString(doubles));
        for (int how = 0; how < 9; how++) {
            try {
                if (how == 7) missing(0);
                fail(how);
                System.out.println("nothing");
            } catch (Throwable e) {
                System.out.println(e);
            }
        }
        System.out.println(references("kept"));
        System.out.println(buffer().get(2) + " " + buffer().capacity());
        fromAnotherThread();
    }
}
