import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;

/** Lists, iterators and a priority queue: Dijkstra's algorithm. */
public class ShortestPaths {
    record Edge(int to, int length) implements Comparable<Edge> {
        public int compareTo(Edge other) {
            return Integer.compare(length, other.length);
        }
    }

    static long totalDistance(List<List<Edge>> graph) {
        int[] best = new int[graph.size()];
        Arrays.fill(best, 1, best.length, Integer.MAX_VALUE);
        var frontier = new PriorityQueue<>(List.of(new Edge(0, 0)));
        long total = 0;
        while (!frontier.isEmpty()) {
            Edge path = frontier.poll();
            if (path.length() > best[path.to()]) continue;
            total += path.length();
            for (Edge edge : graph.get(path.to())) {
                int length = path.length() + edge.length();
                if (length < best[edge.to()]) frontier.add(new Edge(edge.to(), best[edge.to()] = length));
            }
        }
        return total;
    }

    public static void main(String[] args) throws Exception {
        var dice = new Bench.Dice();
        List<List<Edge>> graph = new ArrayList<>();
        for (int node = 0; node < 15_000; node++) {
            List<Edge> edges = new ArrayList<>();
            for (int i = 0; i < 6; i++) edges.add(new Edge(dice.below(15_000), 1 + dice.below(100)));
            graph.add(edges);
        }
        Bench.run(args, () -> totalDistance(graph));
    }
}
