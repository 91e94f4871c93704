import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Prints what must hold of the memory pools on ijen and under HotSpot's serial collector. */
public class Gauges {
    static final int LARGE = 32 << 20;
    static Object kept;

    public static void main(String[] args) throws Exception {
        var memory = ManagementFactory.getMemoryMXBean();
        var pools = ManagementFactory.getMemoryPoolMXBeans();
        System.out.println(memory.getNonHeapMemoryUsage().getUsed() > 0);
        System.out.println(pools.stream().anyMatch(pool -> pool.getName().equals("Metaspace") && pool.getUsage().getUsed() > 0));
        System.out.println(pools.stream().anyMatch(pool -> pool.getName().startsWith("Code") && pool.getUsage().getUsed() > 0));
        for (var manager : ManagementFactory.getMemoryManagerMXBeans()) {
            for (var pool : pools) {
                if (List.of(manager.getMemoryPoolNames()).contains(pool.getName())
                        != List.of(pool.getMemoryManagerNames()).contains(manager.getName())) {
                    System.out.println(manager.getName() + " and " + pool.getName() + " disagree");
                }
            }
        }

        pools.stream().filter(pool -> pool.getType() == MemoryType.HEAP).map(pool -> pool.getName() + " "
                + new TreeSet<>(List.of(pool.getMemoryManagerNames())) + " " + pool.isUsageThresholdSupported())
                .sorted().forEach(System.out::println);
        countCollections();

        MemoryPoolMXBean old = pools.stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported())
                .findFirst().orElseThrow();
        kept = new byte[LARGE];
        kept = null;
        System.gc();
        System.out.println(old.getPeakUsage().getUsed() >= LARGE);
        old.resetPeakUsage();
        System.out.println(old.getPeakUsage().getUsed() < LARGE);

        var heard = new LinkedBlockingQueue<Notification>();
        ((NotificationEmitter) memory).addNotificationListener((note, unused) -> heard.add(note), null, null);
        old.setUsageThreshold(LARGE);
        System.out.println(old.isUsageThresholdExceeded());
        kept = new byte[LARGE];
        System.gc();
        describe(heard.take(), old);
        System.out.println(old.isUsageThresholdExceeded() + " " + old.getUsageThresholdCount());

        old.setCollectionUsageThreshold(LARGE);
        System.gc();
        describe(heard.take(), old);
        System.out.println(old.isCollectionUsageThresholdExceeded());
    }

    /** Short-lived objects are the young collector's work alone, and it leaves eden empty. */
    static void countCollections() {
        var collectors = ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class);
        var young = collectors.stream().filter(collector -> collector.getName().equals("Copy")).findFirst().orElseThrow();
        while (young.getCollectionCount() < 2) {
            kept = new byte[1000];
        }
        var last = young.getLastGcInfo();
        System.out.println((last.getMemoryUsageBeforeGc().get("Eden Space").getUsed() > 1 << 20) + " "
                + last.getMemoryUsageAfterGc().get("Eden Space").getUsed());
        collectors.stream().filter(collector -> collector != young)
                .forEach(full -> System.out.println(full.getName() + " " + full.getCollectionCount() + " " + full.getLastGcInfo()));
    }

    static void describe(Notification note, MemoryPoolMXBean pool) {
        var info = MemoryNotificationInfo.from((CompositeData) note.getUserData());
        System.out.println(note.getType() + " " + info.getPoolName().equals(pool.getName()) + " "
                + (info.getUsage().getUsed() >= LARGE) + " " + info.getCount());
    }
}
