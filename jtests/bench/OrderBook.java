import java.util.ArrayDeque;
import java.util.TreeMap;

/** Sorted maps and queues: matches orders to buy and sell. */
public class OrderBook {
    static final class Order {
        int quantity;

        Order(int quantity) {
            this.quantity = quantity;
        }
    }

    /** Prices are negated on the buying side, so that the best level of either side is its first. */
    static long submit(TreeMap<Integer, ArrayDeque<Order>> own, TreeMap<Integer, ArrayDeque<Order>> other, int price, int quantity) {
        long turnover = 0;
        while (quantity > 0 && !other.isEmpty() && other.firstKey() <= -price) {
            var level = other.firstEntry();
            Order resting = level.getValue().peek();
            int traded = Math.min(quantity, resting.quantity);
            turnover += (long) traded * Math.abs(level.getKey());
            quantity -= traded;
            if ((resting.quantity -= traded) == 0) level.getValue().poll();
            if (level.getValue().isEmpty()) other.pollFirstEntry();
        }
        if (quantity > 0) own.computeIfAbsent(price, level -> new ArrayDeque<>()).add(new Order(quantity));
        return turnover;
    }

    static long iteration() {
        TreeMap<Integer, ArrayDeque<Order>> bids = new TreeMap<>(), asks = new TreeMap<>();
        var dice = new Bench.Dice();
        long turnover = 0;
        for (int i = 0; i < 15_000; i++) {
            turnover += submit(bids, asks, -1000 - dice.below(400), 1 + dice.below(100));
            turnover += submit(asks, bids, 1100 + dice.below(400), 1 + dice.below(100));
        }
        return turnover;
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, OrderBook::iteration);
    }
}
