import java.util.LinkedHashMap;
import java.util.Map;

/** Objects of middling lifetime: a cache that evicts its least recently used entry. */
public class Cache {
    record Key(int user, int page) {}

    static long iteration() {
        Map<Key, int[]> cache = new LinkedHashMap<>(64, 0.75f, true) {
            protected boolean removeEldestEntry(Map.Entry<Key, int[]> eldest) {
                return size() > 8000;
            }
        };
        var dice = new Bench.Dice();
        long sum = 0;
        for (int request = 0; request < 50_000; request++) {
            Key key = new Key(dice.below(1 + dice.below(2000)), dice.below(16));
            sum += ++cache.computeIfAbsent(key, missing -> new int[8 + missing.page()])[0];
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, Cache::iteration);
    }
}
