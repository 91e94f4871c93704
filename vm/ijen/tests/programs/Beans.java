import java.lang.management.ManagementFactory;
import java.util.concurrent.CyclicBarrier;
import javax.management.ObjectName;

/** Prints what must hold of the management beans on any VM. */
public class Beans {
    public static void main(String[] args) throws Exception {
        var runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println(runtime.getInputArguments() + " " + (runtime.getPid() == ProcessHandle.current().pid()));
        System.out.println(Math.abs(runtime.getStartTime() + runtime.getUptime() - System.currentTimeMillis()) < 60_000);
        System.out.println(ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 400);
        System.gc();
        System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > 0);
        System.out.println(ManagementFactory.getGarbageCollectorMXBeans().stream().anyMatch(gc -> gc.getCollectionCount() > 0));
        System.out.println(ManagementFactory.getMemoryPoolMXBeans().stream().allMatch(pool -> pool.getUsage() != null));
        var system = new ObjectName(ManagementFactory.OPERATING_SYSTEM_MXBEAN_NAME);
        System.out.println(ManagementFactory.getPlatformMBeanServer().getAttribute(system, "Name"));

        var threads = ManagementFactory.getThreadMXBean();
        System.out.println(threads.getThreadCpuTime(Thread.currentThread().threadId()) > 0);
        System.out.println(threads.findMonitorDeadlockedThreads());
        var barrier = new CyclicBarrier(2);
        lock("one", "a", "b", barrier);
        lock("two", "b", "a", barrier);
        while (threads.findMonitorDeadlockedThreads() == null) {
            Thread.sleep(1);
        }
        var lines = new java.util.TreeSet<String>();
        for (var info : threads.getThreadInfo(threads.findMonitorDeadlockedThreads(), 1)) {
            lines.add(info.getThreadName() + " " + info.getThreadState() + " by " + info.getLockOwnerName() + " in "
                    + info.getStackTrace()[0].getMethodName());
        }
        System.out.println(lines);
    }

    static void lock(String name, Object first, Object second, CyclicBarrier barrier) {
        Thread.ofPlatform().name(name).daemon().start(() -> {
            synchronized (first) {
                try {
                    barrier.await();
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
                synchronized (second) {
                    System.out.println("no deadlock");
                }
            }
        });
    }
}
