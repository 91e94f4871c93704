// What looks loop-invariant must stay behind its guard, and must be read again after an aliased store.
public class Hoisting {
    static class Box {
        int value;
    }

    static int guarded(int trips, int divisor, Box box, int[] array, int index) {
        int sum = 0;
        for (int i = 0; i < trips; i++) {
            if (divisor != 0) sum += 1000 / divisor;
            if (box != null) sum += box.value;
            if (index < array.length) sum += array[index];
        }
        return sum;
    }

    static int zeroTrip(int trips, int divisor, Box box) {
        int sum = 0;
        for (int i = 0; i < trips; i++) sum += box.value / divisor;
        return sum;
    }

    static int aliased(Box read, Box written, int[] from, int[] to) {
        int sum = 0;
        for (int i = 0; i < from.length - 1; i++) {
            sum = sum * 3 + read.value + from[0];
            written.value++;
            to[i + 1] = from[i] + 1;
        }
        return sum + to[to.length - 1];
    }

    public static void main(String[] args) {
        Box box = new Box();
        int[] array = new int[20];
        long sum = 0;
        for (int i = 1; i < 300; i++) {
            sum += guarded(5, i, box, array, 3) + zeroTrip(5, i, box) + aliased(new Box(), box, array, new int[20]);
        }
        System.out.println(sum);
        System.out.println(guarded(5, 0, null, array, Integer.MAX_VALUE));
        System.out.println(zeroTrip(0, 0, null));
        System.out.println(aliased(box, box, array, array));
    }
}
