// A failed check goes straight to a handler that ignores its exception. One that looks at it gets the real thing.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.unmade-exception >= 4
public class IgnoredExceptions {
    static int ignoring(int how, int[] numbers, Object text) {
        try {
            try {
                return switch (how % 5) {
                    case 0 -> 100 / (how % 2);
                    case 1 -> numbers[how % 4];
                    case 2 -> ((String) text).length();
                    case 3 -> new int[1 - how % 3].length;
                    default -> 7;
                };
            } catch (IllegalStateException | IndexOutOfBoundsException e) {
                return -1;
            } catch (ClassCastException e) {
                return e.getMessage().length();
            }
        } catch (ArithmeticException e) {
            return -2;
        } catch (RuntimeException e) {
            return -3;
        }
    }

    static int locked(Object lock, int divisor) {
        try {
            synchronized (lock) {
                return 9 / divisor;
            }
        } catch (ArithmeticException e) {
            return Thread.holdsLock(lock) ? -1 : -2;
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int how = 0; how < 6000; how++) {
            sum = sum * 31 + ignoring(how, how % 7 == 0 ? null : new int[] {4, 5}, how % 3 == 0 ? (Object) how : how % 3 == 1 ? "abc" : null);
            sum += locked(args, how % 3);
        }
        System.out.println(sum);
    }
}
