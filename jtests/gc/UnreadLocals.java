// A method that runs once keeps the objects in its locals, even those that it never reads again. Programs rely on that
// for locks and listeners that they merely hold, although the language does not promise it.
// modes: interp
// CHECK-RUN: interp -Xmixed
// CHECK: true true true true
import java.lang.ref.WeakReference;

public class UnreadLocals {
    static WeakReference<Object> argument, local, overwritten, guarded;

    static Object watchArgument() {
        Object object = new Object();
        argument = new WeakReference<>(object);
        return object;
    }

    static void hold(long padding, Object unread) {
        Object held = new Object(), replaced = new Object();
        local = new WeakReference<>(held);
        overwritten = new WeakReference<>(replaced);
        replaced = null;
        for (int round = 0; round < 2000; round++) {
            // These share slots, so that a slot is a reference on some paths only.
            if (round % 2 == 0) {
                Object[] pair = {round}, other = pair;
            } else {
                long bits = -round;
            }
            if (round % 500 == 0) System.gc();
        }
        Object beforeFailure = new Object();
        guarded = new WeakReference<>(beforeFailure);
        try {
            long bits = -1;
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            System.gc();
        }
        System.out.println(!argument.refersTo(null) + " " + !local.refersTo(null) + " " + overwritten.refersTo(null) + " " + !guarded.refersTo(null));
    }

    public static void main(String[] args) {
        hold(0, watchArgument());
    }
}
