// Pools, futures, parallel streams and virtual threads.
// isolated
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

public class Executors {
    public static void main(String[] args) throws Exception {
        try (var pool = java.util.concurrent.Executors.newFixedThreadPool(3)) {
            var futures = new ArrayList<Future<Integer>>();
            for (int i = 0; i < 20; i++) {
                int n = i;
                futures.add(pool.submit(() -> n * n));
            }
            int sum = 0;
            for (var future : futures) sum += future.get();
            System.out.println(sum);
            System.out.println(CompletableFuture.supplyAsync(() -> 6, pool).thenApply(n -> n * 7).get());
        }
        System.out.println(IntStream.range(0, 2000).parallel().mapToLong(n -> (long) n * n).sum());
        Thread.ofVirtual().start(() -> System.out.println(Thread.currentThread().isVirtual())).join();
    }
}
