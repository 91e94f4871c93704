import java.util.List;
import java.util.stream.Stream;

/** Many short stream pipelines, where building the pipeline is most of the work: prices shopping baskets. */
public class Baskets {
    record Item(int price, int quantity, boolean isFood) {}

    static int total(List<Item> basket) {
        return basket.stream().mapToInt(item -> item.price() * item.quantity()).sum();
    }

    static boolean needsCooling(List<Item> basket) {
        return basket.stream().filter(Item::isFood).anyMatch(item -> item.price() > 900);
    }

    static int dearestUnit(List<Item> basket) {
        return basket.stream().filter(item -> !item.isFood()).map(Item::price).reduce(Math::max).orElse(0);
    }

    public static void main(String[] args) throws Exception {
        var dice = new Bench.Dice();
        var items = Stream.generate(() -> new Item(dice.below(1000), 1 + dice.below(5), dice.below(3) == 0)).limit(50_000).toList();
        var baskets = Stream.iterate(0, at -> at + 5).limit(10_000).map(at -> List.copyOf(items.subList(at, at + 5))).toList();
        Bench.run(args, () -> {
            long sum = 0;
            for (List<Item> basket : baskets) sum += total(basket) + dearestUnit(basket) + (needsCooling(basket) ? 1 : 0);
            return sum;
        });
    }
}
