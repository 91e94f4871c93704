// Lambdas and every kind of method reference.
import java.util.*;
import java.util.function.*;

public class Lambdas {
    int base = 100;

    private int offset(int n) {
        return base + n;
    }

    static <A, B, C> Function<A, C> compose(Function<A, B> first, Function<B, C> second) {
        return a -> second.apply(first.apply(a));
    }

    public static void main(String[] args) {
        long wide = 1L << 40;
        double half = 0.5;
        List<IntToLongFunction> functions = List.of(
                n -> n + 1, n -> (long) (wide * half) + n, new Lambdas()::offset, Math::abs, Long::valueOf, "abcdefghij"::charAt);
        for (int kinds = 1; kinds <= functions.size(); kinds++) {
            long sum = 0;
            for (int i = 0; i < 200; i++) sum += functions.get(i % kinds).applyAsLong(i % 10);
            System.out.println(sum);
        }
        Supplier<List<String>> lists = ArrayList::new;
        IntFunction<int[]> arrays = int[]::new;
        ToIntFunction<List<String>> size = List::size;
        System.out.println(size.applyAsInt(lists.get()) + arrays.apply(4).length);
        System.out.println(compose(String::length, n -> n * 1.5).apply("four").toString());
    }
}
