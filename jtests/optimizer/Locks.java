// Locks that level 4 leaves out or joins must be held again when its code is left in the middle of them.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.elided-lock >= 3
// CHECK-STAT: rewrite.coarsened-lock >= 1
public class Locks {
    static final class Counter {
        int count;

        synchronized void add(int amount) {
            count += amount;
        }

        synchronized void addTwice(int amount, int divisor) {
            add(amount);
            divide(divisor);
        }

        synchronized void divide(int divisor) {
            if (divisor == 7) System.out.println("held " + Thread.holdsLock(this));
            count /= divisor;
        }

        synchronized void check(int round) {
            switch (round % 1000) {
                case 1, 2, 3 -> count++;
                case 999 -> {
                    notify();
                    count = -count;
                }
                default -> count += 2;
            }
        }
    }

    static int unshared(int round) {
        Counter[] counters = new Counter[40];
        for (int i = 0; i < counters.length; i++) counters[i] = new Counter();
        for (int i = 0; i < 20; i++) counters[(i * round) % 40].check(round);
        return counters[round % 40].count;
    }

    static void inARow(Counter a, Counter b, int amount) {
        a.add(amount);
        a.add(amount * 3);
        synchronized (b) {
            b.count++;
        }
        a.add(1);
    }

    public static void main(String[] args) throws Exception {
        Counter a = new Counter(), b = new Counter();
        long hash = 0;
        for (int round = 0; round < 1100; round++) {
            try {
                a.addTwice(round, round == 900 ? 0 : round == 950 ? 7 : 2);
            } catch (ArithmeticException e) {
                System.out.println("thrown, held " + Thread.holdsLock(a));
            }
            inARow(a, round % 2 == 0 ? a : b, round);
            hash = hash * 31 + unshared(round) + a.count;
        }
        Thread other = new Thread(() -> {
            for (int i = 0; i < 20_000; i++) inARow(b, b, 1);
        });
        other.start();
        for (int i = 0; i < 20_000; i++) inARow(b, b, 2);
        other.join();
        System.out.println(hash + " " + b.count + " " + Thread.holdsLock(a) + " " + Thread.holdsLock(b));
    }
}
