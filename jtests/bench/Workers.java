import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

/** Threads: a pool of two counts into a shared concurrent map. */
public class Workers {
    public static void main(String[] args) throws Exception {
        try (var pool = Executors.newFixedThreadPool(2)) {
            Bench.run(args, () -> {
                var counts = new ConcurrentHashMap<Integer, LongAdder>();
                List<Callable<Integer>> tasks = new ArrayList<>();
                for (int task = 0; task < 100; task++) {
                    int first = task * 1000;
                    tasks.add(() -> {
                        for (int n = first; n < first + 1000; n++) counts.computeIfAbsent(n * 31 % 4093, key -> new LongAdder()).add(n);
                        return first;
                    });
                }
                long sum = 0;
                for (var result : pool.invokeAll(tasks)) sum += result.get();
                for (var entry : counts.entrySet()) sum += entry.getKey() * entry.getValue().sum();
                return sum;
            });
        }
    }
}
