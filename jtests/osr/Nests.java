// Entering an inner loop makes the outer ones irreducible. Others are entered in handlers or with operands on the stack.
// CHECK-RUN: osr
// CHECK-STAT: osr_entries >= 3
// CHECK-STAT: bailouts == 0
public class Nests {
    static long nested() {
        long sum = 0;
        outer:
        for (int i = 0; i < 12; i++) {
            for (int j = i; j < 12; j++) {
                int k = 0;
                do {
                    sum = sum * 3 + i * j - k;
                    if (sum % 1009 == 0) continue outer;
                } while (++k < 300);
            }
        }
        return sum;
    }

    static long inHandler(int zero) {
        try {
            return 1 / zero;
        } catch (ArithmeticException e) {
            long sum = 0;
            for (int i = 0; i < 10_000; i++) {
                try {
                    sum += 1000 / (i % 3000);
                } catch (ArithmeticException inner) {
                    sum += inner == e ? 0 : 7;
                }
            }
            return sum + e.getMessage().length();
        }
    }

    static String withOperands(long first, int kind) {
        return new StringBuilder("sum ").append(first * 2 + 0.5 * switch (kind) {
            case 0 -> 0;
            default -> {
                int sum = 0;
                for (int i = 0; i < 10_000; i++) sum += i ^ kind;
                yield sum;
            }
        }).toString();
    }

    static void leavesByException(int[] array) {
        for (int i = 0; ; i++) array[i] = i;
    }

    public static void main(String[] args) {
        System.out.println(nested());
        System.out.println(inHandler(0));
        System.out.println(withOperands(1L << 20, 5));
        try {
            leavesByException(new int[10_000]);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
            System.out.println(e.getStackTrace()[1].getMethodName());
        }
    }
}
