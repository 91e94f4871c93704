// A recursion whose base case is inlined at the deepest calls, where its test can throw and its profile can turn out wrong.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.base-case >= 3
public class BaseCases {
    static final class Tree {
        Tree left, right;
        int value;

        Tree(Tree left, Tree right, int value) {
            this.left = left;
            this.right = right;
            this.value = value;
        }
    }

    static int visits;

    static Tree build(int depth, int value) {
        return depth == 0 ? new Tree(null, null, value) : new Tree(build(depth - 1, value + 1), build(depth - 1, value ^ 5), value);
    }

    static long sum(Tree tree, int divisor) {
        if (tree.left == null) return tree.value / divisor;
        try {
            return sum(tree.left, divisor) * 3 + sum(tree.right, divisor);
        } catch (NullPointerException | ArithmeticException thrown) {
            return tree.value;
        }
    }

    static void count(int depth) {
        depth = depth - 1;
        if (depth < 0) return;
        visits++;
        count(depth);
        count(depth);
    }

    // The effect before the test must not happen twice.
    static int countFirst(int depth) {
        visits++;
        return depth == 0 ? 1 : countFirst(depth - 1) + countFirst(depth - 1);
    }

    public static void main(String[] args) {
        for (int round = 0; round < 40; round++) {
            int depth = 3 + round % 4;
            Tree tree = build(depth, round);
            if (round > 30) tree.left.left.right = null;
            count(depth);
            System.out.println(sum(tree, round % 37 - 36) + " " + countFirst(depth) + " " + visits);
        }
    }
}
