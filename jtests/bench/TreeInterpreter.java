/** Megamorphic interface calls: walks the syntax tree of a program that counts Collatz steps. */
public class TreeInterpreter {
    interface Node {
        long run(long[] slots);
    }

    record Constant(long value) implements Node {
        public long run(long[] slots) { return value; }
    }

    record Load(int slot) implements Node {
        public long run(long[] slots) { return slots[slot]; }
    }

    record Store(int slot, Node value) implements Node {
        public long run(long[] slots) { return slots[slot] = value.run(slots); }
    }

    record Binary(char op, Node left, Node right) implements Node {
        public long run(long[] slots) {
            long a = left.run(slots), b = right.run(slots);
            return switch (op) {
                case '+' -> a + b;
                case '*' -> a * b;
                case '&' -> a & b;
                case '>' -> a >> b;
                default -> a < b ? 1 : 0;
            };
        }
    }

    record If(Node test, Node then, Node otherwise) implements Node {
        public long run(long[] slots) { return (test.run(slots) != 0 ? then : otherwise).run(slots); }
    }

    record While(Node test, Node... body) implements Node {
        public long run(long[] slots) {
            while (test.run(slots) != 0) {
                for (Node node : body) node.run(slots);
            }
            return slots[2];
        }
    }

    public static void main(String[] args) throws Exception {
        Node one = new Constant(1), start = new Load(0), n = new Load(1), steps = new Load(2);
        Node odd = new Binary('+', new Binary('*', n, new Constant(3)), one);
        Node step = new Store(1, new If(new Binary('&', n, one), odd, new Binary('>', n, one)));
        Node program = new While(new Binary('<', start, new Constant(1200)),
                new Store(1, new Store(0, new Binary('+', start, one))),
                new While(new Binary('<', one, n), step, new Store(2, new Binary('+', steps, one))));
        Bench.run(args, () -> program.run(new long[3]));
    }
}
