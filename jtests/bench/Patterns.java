/** Records and pattern switches: differentiates and simplifies a formula. */
public class Patterns {
    sealed interface Term {}

    record Constant(int value) implements Term {}

    record X() implements Term {}

    record Sum(Term left, Term right) implements Term {}

    record Product(Term left, Term right) implements Term {}

    static Term derive(Term term) {
        return switch (term) {
            case Constant constant -> new Constant(0);
            case X x -> new Constant(1);
            case Sum(Term a, Term b) -> sum(derive(a), derive(b));
            case Product(Term a, Term b) -> sum(product(derive(a), b), product(a, derive(b)));
        };
    }

    static Term sum(Term a, Term b) {
        if (a instanceof Constant(int x) && b instanceof Constant(int y)) return new Constant(x + y);
        return a instanceof Constant(int x) && x == 0 ? b : new Sum(a, b);
    }

    static Term product(Term a, Term b) {
        if (a instanceof Constant(int x) && x <= 1) return x == 0 ? a : b;
        return b instanceof Constant ? new Product(b, a) : new Product(a, b);
    }

    static long evaluate(Term term, long at) {
        return switch (term) {
            case Constant constant -> constant.value();
            case X x -> at;
            case Sum sum -> evaluate(sum.left(), at) + evaluate(sum.right(), at);
            case Product product -> evaluate(product.left(), at) * evaluate(product.right(), at);
        };
    }

    static long iteration() {
        Term term = new X();
        for (int i = 2; i < 13; i++) term = new Product(term, new Sum(new X(), new Constant(i)));
        long sum = 0;
        for (int order = 0; order < 5; order++) sum += evaluate(term = derive(term), 3);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, Patterns::iteration);
    }
}
