// A hash table of records with strings and byte arrays, whose values are read and overwritten at random.
// flags: -XX:ParallelGCThreads=3
// modes: warm gc
import java.util.HashMap;
import java.util.SplittableRandom;

public class Store {
    record Value(String name, byte[] payload, long version) {}

    /** With its key and its node in the table. */
    static final int ENTRY_BYTES = 300;

    static Value value(SplittableRandom random, long version) {
        var payload = new byte[32 + random.nextInt(256)];
        payload[0] = (byte) version;
        return new Value("value-" + version, payload, version);
    }

    public static void main(String[] args) {
        long live = Long.getLong("live", 2) << 20, churn = Long.getLong("churn", 4) << 20;
        int entries = (int) (live / ENTRY_BYTES);
        var random = new SplittableRandom(1);
        var store = new HashMap<Long, Value>();
        for (long key = 0; key < entries; key++) store.put(key, value(random, key));
        long checksum = 0;
        for (long step = 0; step < churn / ENTRY_BYTES; step++) {
            Value replaced = store.put(random.nextLong(entries), value(random, step));
            checksum += replaced.version() + replaced.payload()[0] + replaced.name().toUpperCase().hashCode();
        }
        System.out.println("checksum=" + checksum);
    }
}
