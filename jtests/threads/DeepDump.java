// A single trace is cut off, but a dump of all threads shows every frame.
import java.util.concurrent.locks.LockSupport;

public class DeepDump {
    static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        while (true) LockSupport.park();
    }

    public static void main(String[] args) {
        Thread deep = Thread.ofPlatform().daemon().start(() -> descend(1500));
        while (deep.getState() != Thread.State.WAITING) Thread.yield();
        System.out.println(deep.getStackTrace().length + " " + (Thread.getAllStackTraces().get(deep).length > 1500));
    }
}
