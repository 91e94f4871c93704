import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/** The examples of docs/watching-the-jit.md. */
public class Watch {
    record Point(int x, int y) {}

    static int add(int a, int b) {
        return a + b;
    }

    static long sum(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            sum += i;
        }
        return sum;
    }

    static int size(List<String> list) {
        return list.size();
    }

    static int area(int x, int y) {
        Point corner = new Point(x, y);
        return corner.x * corner.y;
    }

    static int width(int x, int y) {
        Point corner = new Point(x, y);
        return y < 0 ? -corner.x : corner.x;
    }

    public static void main(String[] args) {
        long total = 0;
        switch (args[0]) {
            case "add" -> total = add(2, 3);
            case "sum" -> total = sum(1_000_000);
            case "size" -> {
                List<String> usual = new ArrayList<>(List.of("a")), other = new LinkedList<>(usual);
                for (int i = 0; i < 200_000; i++) {
                    total += size(i < 100_000 ? usual : other);
                }
            }
            case "width" -> {
                for (int y = 100_000; y >= -1; y--) {
                    total += width(1, y);
                }
            }
            default -> {
                for (int i = 0; i < 100_000; i++) {
                    total += area(i, 2);
                }
            }
        }
        System.out.println(total);
    }
}
