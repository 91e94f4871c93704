import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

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
        System.out.println(ManagementFactory.getGarbageCollectorMXBeans().stream().allMatch(gc -> gc.getCollectionTime() >= 0));
        var memory = ManagementFactory.getMemoryMXBean();
        memory.setVerbose(true);
        boolean wasVerbose = memory.isVerbose();
        memory.setVerbose(false);
        ManagementFactory.getClassLoadingMXBean().setVerbose(false);
        System.out.println(wasVerbose && !memory.isVerbose());
        System.out.println(ManagementFactory.getMemoryPoolMXBeans().stream().allMatch(pool -> pool.getUsage() != null));
        var system = new ObjectName(ManagementFactory.OPERATING_SYSTEM_MXBEAN_NAME);
        System.out.println(ManagementFactory.getPlatformMBeanServer().getAttribute(system, "Name"));

        hearOfCollection();
        hearOfCollection();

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

        ReentrantLock left = new ReentrantLock(), right = new ReentrantLock();
        Thread three = lock(left, right, barrier);
        lock(right, left, barrier);
        while (threads.findDeadlockedThreads().length < 4) {
            Thread.sleep(1);
        }
        for (var info : threads.dumpAllThreads(true, true)) {
            if (info.getThreadName().equals("one") || info.getThreadId() == three.threadId()) {
                System.out.println(info.getLockInfo().getClassName() + " " + info.getLockedSynchronizers().length);
                for (var monitor : info.getLockedMonitors()) {
                    System.out.println(monitor.getClassName() + " " + monitor.getLockedStackFrame().getMethodName());
                }
            }
        }

        var allocation = (com.sun.management.ThreadMXBean) threads;
        long before = allocation.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 1000; i++) {
            kept = new byte[i % 100 == 0 ? 1_000_000 : 1000];
        }
        System.out.println((allocation.getCurrentThreadAllocatedBytes() - before) / 500_000);

        var dump = Files.createTempDirectory(Path.of("").toAbsolutePath(), "dump").resolve("threads");
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(dump.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        System.out.println(Files.readAllLines(dump).stream().filter(line -> line.contains("lock <java.lang.String")).count());
    }

    static Object kept;

    static void hearOfCollection() throws Exception {
        var heard = new LinkedBlockingQueue<GarbageCollectionNotificationInfo>();
        NotificationListener listener =
                (note, unused) -> heard.add(GarbageCollectionNotificationInfo.from((CompositeData) note.getUserData()));
        var collectors = ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class);
        collectors.forEach(collector -> ((NotificationEmitter) collector).addNotificationListener(listener, null, null));
        System.gc();
        var full = heard.take();
        while (!full.getGcAction().equals("end of major GC")) {
            full = heard.take();
        }
        var info = full.getGcInfo();
        System.out.println(info.getEndTime() <= ManagementFactory.getRuntimeMXBean().getUptime() && info.getDuration() >= 0);
        System.out.println(info.getMemoryUsageAfterGc().values().stream().anyMatch(usage -> usage.getUsed() > 0));
        for (var collector : collectors) {
            ((NotificationEmitter) collector).removeNotificationListener(listener);
            if (collector.getName().equals(full.getGcName())) {
                var last = (CompositeData) ManagementFactory.getPlatformMBeanServer().getAttribute(collector.getObjectName(), "LastGcInfo");
                System.out.println((long) last.get("id") >= info.getId() && info.getId() > 0);
            }
        }
    }

    static Thread lock(ReentrantLock first, ReentrantLock second, CyclicBarrier barrier) {
        return Thread.ofPlatform().daemon().start(() -> {
            first.lock();
            meet(barrier);
            second.lock();
        });
    }

    static void meet(CyclicBarrier barrier) {
        try {
            barrier.await();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static void lock(String name, Object first, Object second, CyclicBarrier barrier) {
        Thread.ofPlatform().name(name).daemon().start(() -> {
            synchronized (first) {
                meet(barrier);
                synchronized (second) {
                    System.out.println("no deadlock");
                }
            }
        });
    }
}
