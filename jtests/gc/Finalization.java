// An object becomes finalizable when Object's constructor has run on it, or when it is cloned, and not before.
// isolated
import java.io.*;
import java.util.concurrent.ConcurrentSkipListMap;

@SuppressWarnings("removal")
public class Finalization {
    static final ConcurrentSkipListMap<String, Integer> FINALIZED = new ConcurrentSkipListMap<>();

    static class Guarded {
        Guarded(boolean allowed) {
            this(check(allowed));
        }

        private Guarded(Void checked) {}

        static Void check(boolean allowed) {
            if (!allowed) throw new IllegalArgumentException();
            return null;
        }
    }

    static class Heir extends Guarded implements Cloneable {
        String state;

        Heir(boolean allowed, boolean finishes) {
            super(allowed);
            state = "begun";
            if (!finishes) throw new IllegalStateException();
            state = "finished";
        }

        Heir copy() throws CloneNotSupportedException {
            var copy = (Heir) clone();
            copy.state = "cloned";
            return copy;
        }

        protected void finalize() {
            FINALIZED.merge(String.valueOf(state), 1, Integer::sum);
        }
    }

    static class Stored implements Serializable {
        protected void finalize() {
            FINALIZED.merge("stored", 1, Integer::sum);
        }
    }

    static void make(int kind) throws Exception {
        try {
            new Guarded(true);
            new Heir(kind != 0, kind != 1).copy();
        } catch (IllegalArgumentException | IllegalStateException expected) {
            return;
        }
    }

    static void storeAndLoad() throws Exception {
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(new Stored());
        new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300; i++) make(i % 3);
        storeAndLoad();
        while (FINALIZED.values().stream().mapToInt(count -> count).sum() < 302) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(FINALIZED);
        System.out.println(Object.class.getConstructor());
    }
}
