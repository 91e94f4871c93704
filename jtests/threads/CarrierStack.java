// A carrier shows its own frames and locks, and counts as waiting for the virtual thread that it carries.
// flags: -Djdk.virtualThreadScheduler.parallelism=1
// modes: interp default
import java.lang.management.*;
import java.util.Arrays;

public class CarrierStack {
    static volatile boolean spinning, finish;

    static synchronized void guest() {
        spinning = true;
        while (!finish) Thread.onSpinWait();
    }

    static String whose(StackTraceElement[] frames) {
        String text = Arrays.toString(frames);
        return "guest " + text.contains(".guest(") + ", carrier " + text.contains("ForkJoinWorkerThread.run");
    }

    public static void main(String[] args) throws Exception {
        Thread virtual = Thread.startVirtualThread(CarrierStack::guest);
        while (!spinning) Thread.sleep(1);
        Thread carrier = Thread.getAllStackTraces().keySet().stream().filter(t -> t.getName().contains("-worker-")).findAny().get();
        ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(new long[] {carrier.threadId()}, true, false)[0];
        System.out.println(whose(virtual.getStackTrace()));
        System.out.println(whose(carrier.getStackTrace()) + ", at " + carrier.getStackTrace()[0].getMethodName());
        System.out.println(whose(info.getStackTrace()));
        System.out.println(info.getThreadState() + " on " + info.getLockInfo().getClassName());
        System.out.println((info.getLockOwnerId() == virtual.threadId()) + ", " + info.getLockedMonitors().length + " monitors");
        finish = true;
        virtual.join();
    }
}
