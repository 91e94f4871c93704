// The stacks of other threads, platform and virtual, running and ended.
// isolated
import java.util.Arrays;

public class OtherStacks {
    static volatile boolean spinning;

    static void spin() {
        spinning = true;
        while (spinning) {}
    }

    static void show(StackTraceElement[] trace) {
        System.out.println(Arrays.stream(trace).map(frame -> frame.getClassName() + "." + frame.getMethodName()).toList());
    }

    public static void main(String[] args) throws InterruptedException {
        for (Thread.Builder builder : new Thread.Builder[] {Thread.ofPlatform(), Thread.ofVirtual()}) {
            Thread thread = builder.start(OtherStacks::spin);
            while (!spinning) Thread.yield();
            show(thread.getStackTrace());
            if (!thread.isVirtual()) System.out.println(Thread.getAllStackTraces().get(thread)[0].getMethodName());
            spinning = false;
            thread.join();
            show(thread.getStackTrace());
        }
    }
}
