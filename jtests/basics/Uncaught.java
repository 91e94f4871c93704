// An uncaught exception runs the finally blocks and ends the program with status 1.
public class Uncaught {
    public static void main(String[] args) {
        try {
            throw new IllegalStateException("nobody catches this");
        } finally {
            System.out.println("finally");
        }
    }
}
