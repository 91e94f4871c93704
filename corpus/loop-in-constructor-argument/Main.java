public class Main {
    static final class Node5 {

        Node5(short s7) {
        }
    }

    static long test30() {
        Node5 node52 = new Node5((short) switch (0) {
            case 0 -> {
                for (long i46 = 0L; i46 < 2L; i46++) {}
                yield 1;
            }
            default -> 1;
        });
        return 1L;
    }

    public static void main(String[] args) {}
}
