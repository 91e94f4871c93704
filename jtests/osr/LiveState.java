// Locals of every kind, and held locks, carry over into a loop entered by on-stack replacement.
// CHECK-RUN: osr
// CHECK-STAT: osr_entries >= 2
public class LiveState {
    static double locals(int trips, Object argument) {
        byte b = -3;
        long wide = 1L << 45;
        float f = 0.5f;
        double d = -0.0;
        int[] array = {1, 2};
        Object onlyAfter = new StringBuilder("after");
        for (int i = 0; i < trips; i++) {
            b += i;
            wide ^= wide >> 3;
            f += 0.25f;
            d -= f;
            array[i & 1] += b;
        }
        return b + wide + f + d + array[0] - array[1] + onlyAfter.toString().length() + argument.hashCode();
    }

    synchronized long locked(Object other, int trips) {
        long sum = 0;
        synchronized (other) {
            synchronized (this) {
                for (int i = 0; i < trips; i++) sum = sum * 3 + i;
                other.notify();
            }
            sum += Thread.holdsLock(this) ? 1 : 0;
        }
        return Thread.holdsLock(other) ? -1 : sum;
    }

    public static void main(String[] args) {
        System.out.println(locals(30_000, "argument"));
        LiveState state = new LiveState();
        System.out.println(state.locked(new Object(), 30_000));
        System.out.println(Thread.holdsLock(state));
    }
}
