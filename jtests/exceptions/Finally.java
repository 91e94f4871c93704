// Every way through try, catch, finally and resources, with locals that change up to the throw.
public class Finally {
    static StringBuilder trail = new StringBuilder();

    record Resource(char name, boolean fails) implements AutoCloseable {
        public void close() {
            trail.append(name);
            if (fails) throw new IllegalStateException();
        }
    }

    static void failAt(int step, int here) {
        if (step == here) throw here % 2 == 0 ? new ArithmeticException() : new IllegalArgumentException();
    }

    @SuppressWarnings("finally")
    static long run(int step) {
        long progress = 1;
        for (int i = 0; i < 2; i++) {
            try {
                try (var a = new Resource('a', step == 1); var b = new Resource('b', step == 1 || step == 6)) {
                    progress *= 3;
                    failAt(step, 0);
                    progress += 5;
                    failAt(step, 1);
                    if (step == 2) continue;
                    if (step == 3) break;
                    if (step == 4 || step == 5) return progress++;
                } catch (ArithmeticException e) {
                    progress = -progress;
                } finally {
                    trail.append('f');
                    if (step == 5) return progress * 100;
                    failAt(step, 7);
                }
            } catch (IllegalArgumentException | IllegalStateException e) {
                progress += 1000 * (1 + e.getSuppressed().length);
            }
        }
        return progress;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 200; i++) run(8);
        for (int step = 0; step <= 8; step++) {
            trail.setLength(0);
            System.out.println(run(step));
            System.out.println(trail);
        }
    }
}
