public class Main {
    static int phase;
    static final char[] table61 = new char[8];

    static final class Node4 {
        char c6;

        Node4(char c6) {
        }
    }

    static long test55() {
        long sum58 = 1L;
        short[] array59 = {1};
        char[] array64 = table61;
        for (int i66 = 0; i66 < 7; i66++) {
            array64[1] += 1;
        }
        Node4 node70 = new Node4((char) 1);
        node70.c6 -= switch (1) {
            default -> 0 < phase ? 1L : 1L;
        };
        sum58 = array59[0];
        return sum58;
    }

    public static void main(String[] args) {
        int rounds = 20;
        for (int i80 = 0; i80 < 3; i80++) {
            phase = i80;
            for (int i86 = 0; i86 < rounds; i86++) {
                System.out.println(test55());
            }
        }
    }
}
