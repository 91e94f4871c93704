import java.util.concurrent.Semaphore;
import sun.misc.Signal;

/** Meets signals in the way that its first argument names. */
public class Signals {
    static int count;

    static native void installHandlers();

    /** Touches a page that the library's handler then makes readable. Returns how many faults that has seen. */
    static native int touchGuardedPage();

    public static void main(String[] args) throws Exception {
        if (args[0].equals("raise")) {
            raiseEach();
            return;
        }
        System.load(args[1]);
        if (args[0].equals("late")) {
            installHandlers();
        }
        // Under -Xbatch this gets code that assumes a positive argument, and a signal tells the VM when that fails.
        for (int i = 0; i < 100_000; i++) {
            step(i);
        }
        step(-1);
        System.out.println(count + " " + touchGuardedPage() + " " + touchGuardedPage());
    }

    static void step(int x) {
        count += x < 0 ? -1 : 1;
    }

    /** Signals of one kind are not merged, and each name of a signal is known. */
    static void raiseEach() throws InterruptedException {
        for (String name : new String[] {"USR1", "TRAP", "BUS", "CLD", "POLL", "PIPE"}) {
            var handled = new Semaphore(0);
            var signal = new Signal(name);
            Signal.handle(signal, unused -> handled.release());
            for (int i = 0; i < 50; i++) {
                Signal.raise(signal);
            }
            handled.acquire(50);
            System.out.println(name + " " + signal.getNumber());
        }
        for (String name : new String[] {"SEGV", "ILL", "FPE", "QUIT", "KILL", "NONE"}) {
            try {
                Signal.handle(new Signal(name), unused -> {});
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
