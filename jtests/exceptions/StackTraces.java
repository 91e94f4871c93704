// Traces name the right methods and lines through inlined frames, constructors and lambdas.
import java.util.function.IntUnaryOperator;

public class StackTraces {
    final int value;

    StackTraces(int n) {
        value = inner(n);
    }

    static int inner(int n) {
        if (n == -1) throw new IllegalArgumentException("explicit");
        return 100
                / n;
    }

    static int outer(IntUnaryOperator operator, int n) {
        return operator.applyAsInt(n) + 1;
    }

    static void show(StackTraceElement[] trace) {
        for (StackTraceElement frame : trace) {
            System.out.println(frame.getClassName() + "." + frame.getMethodName() + " " + frame.getFileName() + ":" + frame.getLineNumber());
            if (frame.getMethodName().equals("main")) break;
        }
    }

    static String callers() {
        return StackWalker.getInstance().walk(frames -> frames.limit(2).map(f -> f.getMethodName() + f.getLineNumber()).toList()).toString();
    }

    public static void main(String[] args) {
        for (int n = 300; n >= -1; n--) {
            try {
                outer(x -> new StackTraces(x).value, n);
            } catch (RuntimeException e) {
                System.out.println(e);
                show(e.getStackTrace());
            }
        }
        show(Thread.currentThread().getStackTrace());
        System.out.println(callers());
    }
}
