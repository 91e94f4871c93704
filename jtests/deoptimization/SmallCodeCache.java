// isolated
// timeout: 60
// modes: tier1
// ijen-flags: -XX:ReservedCodeCacheSize=160k -XX:CompileCommand=compileonly,*::*
// CHECK-RUN: -Xbatch -XX:CompileThresholdScaling=0.2 -XX:ReservedCodeCacheSize=160k
// CHECK-COUNT-1: CodeCache is full
// CHECK-STAT: reclaimed >= 100
// CHECK-STAT: compiled.level4 >= 3
import java.math.BigInteger;
import java.util.TreeMap;
import java.util.concurrent.SynchronousQueue;
import java.util.stream.IntStream;

/** Phases whose code does not fit the cache together, while a virtual thread is parked in code that has gone cold. */
public class SmallCodeCache {
    static int nest(int depth, SynchronousQueue<Integer> gate) throws InterruptedException {
        return depth > 0 ? 3 * nest(depth - 1, gate) + depth : gate == null ? 1 : gate.take();
    }

    static int work(int phase, int i) {
        return switch (phase % 4) {
            case 0 -> String.format("%05d %s", i, phase).hashCode();
            case 1 -> BigInteger.valueOf(i + 2).pow(40).mod(BigInteger.TEN.pow(20)).toString().hashCode();
            case 2 -> IntStream.range(0, 20).boxed().sorted((a, b) -> b - a).mapToInt(n -> n * i).sum();
            default -> {
                TreeMap<String, Integer> map = new TreeMap<>();
                for (String word : (i + " fits in no small cache").split("\\s+")) {
                    map.merge(word.toUpperCase(), i, Integer::sum);
                }
                yield map.hashCode();
            }
        };
    }

    public static void main(String[] args) throws Exception {
        SynchronousQueue<Integer> gate = new SynchronousQueue<>();
        Thread parked = Thread.ofVirtual().start(() -> {
            try {
                int sum = 0;
                for (int i = 0; i < 3000; i++) {
                    sum += nest(5, null);
                }
                System.out.println(sum + nest(5, gate));
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        for (int phase = 0; phase < 8; phase++) {
            int sum = 0;
            for (int i = 0; i < 3000; i++) {
                sum = 31 * sum + work(phase, i);
            }
            System.out.println(sum);
        }
        gate.put(7);
        parked.join();
    }
}
