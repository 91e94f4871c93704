// The library's bootstrap methods: concatenation, record methods and pattern switches.
public class Bootstraps {
    sealed interface Term {}

    record Number(double value) implements Term {}

    record Sum(Term left, Term right) implements Term {}

    enum Symbol implements Term { X, Y }

    static double evaluate(Term term) {
        return switch (term) {
            case null -> Double.NaN;
            case Sum(Number(double a), Term right) when a == 0 -> evaluate(right);
            case Sum(Term left, Term right) -> evaluate(left) + evaluate(right);
            case Number number -> number.value();
            case Symbol.X -> 10;
            case Symbol.Y -> 100;
        };
    }

    public static void main(String[] args) {
        Term term = Symbol.X;
        for (int i = 0; i < 30; i++) term = i % 4 == 0 ? new Sum(term, Symbol.Y) : new Sum(new Number(i % 3), term);
        System.out.println(evaluate(term) + " " + evaluate(null));
        Sum small = new Sum(new Number(-0.0), new Number(2));
        System.out.println(small + " " + small.hashCode() + " " + small.equals(new Sum(new Number(0.0), new Number(2))));
        for (int i = -1; i < 2; i++) {
            System.out.println("\1" + i + (long) i * Long.MAX_VALUE + (char) ('b' + i) + (i > 0) + i / 2f + (Object) null + (byte) (i << 7));
        }
    }
}
