/** Locals that method code keeps in registers must survive whatever else a loop does. */
public class RegisterLocals {
    static class Late {
        static long calls = 40;
    }

    static int headerComesFirst(int[] values, int sum, int index) {
        while (index < values.length) sum += values[index++] * index;
        return sum;
    }

    static long acrossAllocation(int[] values) {
        long sum = 0;
        for (int i = 0; i < 400; i++) {
            int[] next = new int[1 + (i & 255)];
            next[0] = values[0] + values.length + i;
            sum += values[0] + next.length;
            values = next;
        }
        return sum;
    }

    static double acrossRemainder(double x, float y) {
        for (int i = 1; i < 50; i++) {
            x = x * 1.5 + x % i + y;
            y = y % 7 + y / 2 + i;
        }
        return x + y;
    }

    static long acrossHandlerAndResolution(int[] values) {
        long sum = 1;
        for (int i = 0; i < 60; i++) {
            try {
                sum += sum / values[i % 5] + i;
            } catch (ArithmeticException | ArrayIndexOutOfBoundsException e) {
                sum = sum * 3 + i;
            }
            if (i == 45) sum += Late.calls + i;
        }
        return sum;
    }

    static long oneSlotTwoKinds() {
        long sum = 0;
        for (int i = 0; i < 50; i++) {
            {
                long wide = sum << 20;
                sum += wide ^ wide >>> 7;
            }
            {
                float narrow = i;
                sum += (long) (narrow * narrow);
            }
        }
        return sum;
    }

    static int readBeforeWrite(Object first, Object second) {
        int hash = 0;
        for (int i = 0, j = 9; i < 50; i++) {
            hash = hash * 31 + j + (j = i) * j++ + ((String) first == (first = second) ? 1 : 2);
            second = (i & 2) == 0 ? "a" : "b";
        }
        return hash;
    }

    public static void main(String[] args) {
        for (int round = 0; round < 12; round++) {
            System.out.println(headerComesFirst(new int[] {3, -4, 5, round}, round, 0));
            System.out.println(acrossAllocation(new int[] {round}));
            System.out.println(acrossRemainder(round, 0.25f));
            System.out.println(acrossHandlerAndResolution(new int[] {7, 0, round, 3}));
            System.out.println(oneSlotTwoKinds());
            System.out.println(readBeforeWrite("a", "b"));
        }
    }
}
