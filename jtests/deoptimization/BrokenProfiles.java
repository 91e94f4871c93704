// Each speculation fails for good, and the method settles instead of deoptimizing for ever.
// CHECK-RUN: warm
// CHECK-STAT: deopts <= 60
public class BrokenProfiles {
    static long run(Object object, int[] array, int index, int divisor, long addend) {
        try {
            long sum = ((Number) object).intValue() + array[index] + 100 / divisor;
            return switch (divisor) {
                case 1 -> Math.addExact(sum, addend);
                case 2 -> sum * 2;
                default -> -sum;
            };
        } catch (RuntimeException e) {
            return e.getClass().getName().length();
        }
    }

    public static void main(String[] args) {
        int[] array = {1, 2, 3};
        for (int phase = 0; phase < 9; phase++) {
            long sum = 0;
            for (int i = 0; i < 1000; i++) {
                int twist = i % 8 == 0 ? phase : 0;
                Object object = twist == 1 ? (Object) 2.5 : twist == 2 ? "text" : twist == 3 ? null : (Object) 7;
                sum += run(object, twist == 4 ? null : array, twist == 5 ? 3 : 1, twist == 6 ? 0 : twist == 7 ? 2 : 1,
                        twist == 8 ? Long.MAX_VALUE : i);
            }
            System.out.println(sum);
        }
    }
}
