import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Stream pipelines: filters, flattens, groups and reduces a list of sales. */
public class Streams {
    record Sale(int region, int price, List<Integer> items) {}

    static long report(List<Sale> sales) {
        var byRegion = sales.stream().filter(sale -> sale.price() > 100).collect(groupingBy(Sale::region, summingLong(Sale::price)));
        long distinct = sales.stream().flatMap(sale -> sale.items().stream()).map(item -> item / 3).distinct().count();
        long squares = IntStream.range(0, 100_000).filter(n -> n % 3 == 0).mapToLong(n -> (long) n * n).sum();
        return byRegion.values().stream().reduce(0L, Math::max) + distinct + squares;
    }

    public static void main(String[] args) throws Exception {
        var dice = new Bench.Dice();
        var sales = Stream.generate(() -> new Sale(dice.below(20), dice.below(1000), List.of(dice.below(9000), dice.below(9000))))
                .limit(25_000).toList();
        Bench.run(args, () -> report(sales));
    }
}
