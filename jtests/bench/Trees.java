/** Allocation of objects that die young, beside some that live long. */
public class Trees {
    record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    public static void main(String[] args) throws Exception {
        Tree lasting = Tree.of(15);
        Bench.run(args, () -> {
            long sum = lasting.size();
            for (int depth = 4; depth <= 16; depth += 4) {
                for (int i = 0; i < 1 << 16 - depth; i++) sum += Tree.of(depth).size();
            }
            return sum;
        });
    }
}
