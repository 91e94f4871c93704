/** Static methods that are compiled while their class is being initialized. */
public class HotInitializer {
    static class Table {
        static final int[] COUNTS = new int[16];
        static final long EARLY = sum();
        static final int LATE = COUNTS.length;
        static final long AFTER = sum();
        static volatile boolean done;
        static final Thread READER = new Thread(new Reader(new Table()));

        static {
            READER.start();
            for (int i = 0; i < 20_000; i++) COUNTS[i & 15] += late();
            done = true;
        }

        static int late() {
            return LATE;
        }

        static long sum() {
            long sum = 0;
            for (int i = 0; i < 20_000; i++) sum += late() + new Table().one();
            return sum;
        }

        int one() {
            return 1;
        }

        /** Another thread can get here early, and must then wait. */
        boolean isDone() {
            return late() > 0 && done;
        }
    }

    record Reader(Table table) implements Runnable {
        @Override
        public void run() {
            System.out.println(table.isDone());
        }
    }

    public static void main(String[] args) throws Exception {
        Table.READER.join();
        System.out.println(Table.EARLY);
        System.out.println(Table.AFTER);
        System.out.println(Table.COUNTS[3]);
    }
}
