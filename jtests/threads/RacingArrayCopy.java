import java.util.Arrays;

// `arraycopy` stores the element that it has checked, whatever another thread puts in its place meanwhile.
// modes: interp warm
public class RacingArrayCopy {
    static volatile boolean started, stop;

    static void copy(Object[] from, String[] to) {
        try {
            System.arraycopy(from, 0, to, 0, from.length);
        } catch (ArrayStoreException expected) {
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Object[] from = new Object[20_000];
        Arrays.fill(from, "text");
        String[] to = new String[from.length];
        for (int round = 0; round < 100; round++) copy(new Object[] {"text"}, to);
        Thread writer = new Thread(() -> {
            Object[] values = {"text", 1};
            for (int turn = 0; !stop; turn++) {
                from[0] = values[turn & 1];
                started = true;
            }
        });
        writer.start();
        while (!started) Thread.yield();
        boolean isPolluted = false;
        for (int round = 0; round < 1500; round++) {
            from[0] = "text";
            copy(from, to);
            isPolluted |= to[0] != "text";
        }
        stop = true;
        writer.join();
        System.out.println(isPolluted);
    }
}
