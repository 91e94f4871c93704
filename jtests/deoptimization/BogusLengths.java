// An allocation that fails leaves the compiled code in place.
// CHECK-RUN: warm -XX:CompileCommand=dontinline,BogusLengths::read
// CHECK-STAT: compiled.level4 <= 10
public class BogusLengths {
    static volatile Object buffer;

    static int read(int length) {
        try {
            buffer = new byte[length];
            return 1;
        } catch (OutOfMemoryError e) {
            return 0;
        }
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int round = 0; round < 40; round++) {
            for (int i = 0; i < 2000; i++) sum += read(8);
            sum += read(Integer.MAX_VALUE);
        }
        System.out.println(sum);
    }
}
