// Keeps a forest of binary trees alive, replaces its trees in random order, and makes short-lived ones in between.
// flags: -XX:ParallelGCThreads=3
// modes: warm gc
import java.util.SplittableRandom;

public class Forest {
    record Node(Node left, Node right, int value) {
        static Node of(int depth, int value) {
            return depth == 0 ? new Node(null, null, value) : new Node(of(depth - 1, value + 1), of(depth - 1, value ^ 5), value);
        }

        long sum() {
            return left == null ? value : value + left.sum() + right.sum();
        }
    }

    static final int DEPTH = 9, TREE_BYTES = 24 << DEPTH + 1;

    public static void main(String[] args) {
        long live = Long.getLong("live", 2) << 20, churn = Long.getLong("churn", 4) << 20;
        var random = new SplittableRandom(1);
        var forest = new Node[(int) (live / TREE_BYTES)];
        for (int i = 0; i < forest.length; i++) forest[i] = Node.of(DEPTH, i);
        long checksum = 0;
        for (int step = 0; step < churn / TREE_BYTES; step++) {
            int index = random.nextInt(forest.length);
            checksum += forest[index].sum();
            forest[index] = Node.of(DEPTH, step);
            for (int i = 0; i < 3; i++) checksum += Node.of(DEPTH, step + i).sum();
        }
        for (Node tree : forest) checksum += tree.sum();
        System.out.println("checksum=" + checksum);
    }
}
