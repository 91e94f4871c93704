package shop;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Something for the compilers, build tools and test runner to work on. */
public class Ledger {
    public enum Kind { SALE, REFUND }

    private static final class Entry {
        final String item;
        final long cents;

        Entry(String item, long cents) {
            this.item = item;
            this.cents = cents;
        }
    }

    private final List<Entry> entries = new ArrayList<>();

    public Ledger add(Kind kind, String item, long cents) {
        if (cents <= 0) {
            throw new IllegalArgumentException("not a price: " + cents);
        }
        switch (kind) {
            case SALE: entries.add(new Entry(item, cents)); break;
            default: entries.add(new Entry(item, -cents));
        }
        return this;
    }

    public Map<String, Long> totals() {
        return entries.stream().collect(Collectors.groupingBy(e -> e.item, TreeMap::new, Collectors.summingLong(e -> e.cents)));
    }

    public static void main(String[] args) {
        Ledger ledger = new Ledger();
        for (int i = 1; i <= 20_000; i++) {
            ledger.add(i % 7 == 0 ? Kind.REFUND : Kind.SALE, "item" + i % 5, i);
        }
        System.out.println(ledger.totals());
    }
}
