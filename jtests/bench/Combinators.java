import java.util.function.Function;
import java.util.function.Supplier;

/** Closures that call closures: a parser built from combinators evaluates arithmetic. */
public class Combinators {
    record Result(long value, int next) {}

    interface Parser {
        Result parse(String text, int at);

        default Parser then(Function<Long, Parser> rest) {
            return (text, at) -> {
                Result first = parse(text, at);
                return first == null ? null : rest.apply(first.value()).parse(text, first.next());
            };
        }

        default Parser or(Parser other) {
            return (text, at) -> {
                Result first = parse(text, at);
                return first != null ? first : other.parse(text, at);
            };
        }
    }

    static Parser just(long value) {
        return (text, at) -> new Result(value, at);
    }

    static Parser between(char low, char high) {
        return (text, at) -> at < text.length() && text.charAt(at) >= low && text.charAt(at) <= high
                ? new Result(text.charAt(at) - low, at + 1) : null;
    }

    static Parser lazy(Supplier<Parser> parser) {
        return (text, at) -> parser.get().parse(text, at);
    }

    static final Parser FACTOR = between('0', '9')
            .or(between('(', '(').then(open -> lazy(() -> Combinators.SUM)).then(value -> between(')', ')').then(close -> just(value))));
    static final Parser PRODUCT = FACTOR.then(a -> between('*', '*').then(op -> Combinators.PRODUCT).then(b -> just(a * b)).or(just(a)));
    static final Parser SUM = PRODUCT.then(a -> between('+', '+').then(op -> Combinators.SUM).then(b -> just(a + b)).or(just(a)));

    static String formula(Bench.Dice dice, int depth) {
        if (depth == 0) return Integer.toString(1 + dice.below(9));
        return "(" + formula(dice, depth - 1) + "+*".charAt(dice.below(2)) + formula(dice, depth - 1) + ")";
    }

    public static void main(String[] args) throws Exception {
        String text = formula(new Bench.Dice(), 14);
        Bench.run(args, () -> SUM.parse(text, 0).value());
    }
}
