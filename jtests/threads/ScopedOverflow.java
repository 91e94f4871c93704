// A stack overflow that cuts short the undoing of a binding leaves no scoped value wrong.
// flags: -Xss400k
public class ScopedOverflow {
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();
    static int wrong;

    static void descend(int depth) {
        try {
            ScopedValue.where(DEPTH, depth + 1).run(() -> descend(DEPTH.get()));
        } catch (StackOverflowError expected) {
            if (DEPTH.get() != depth) wrong++;
        }
    }

    static void dive(int padding) {
        if (padding > 0) dive(padding - 1);
        else ScopedValue.where(DEPTH, 0).run(() -> descend(0));
    }

    public static void main(String[] args) throws InterruptedException {
        ScopedValue.where(DEPTH, -1).run(() -> DEPTH.get());
        Runnable dives = () -> {
            for (int padding = 0; padding < 40; padding++) dive(padding);
            System.out.println(wrong + " " + DEPTH.isBound());
        };
        dives.run();
        Thread.ofVirtual().start(dives).join();
    }
}
