import jdk.incubator.vector.*;

public class Main {
    static final VectorSpecies<Integer> SPECIES = IntVector.SPECIES_128;

    static int countBelow(int[] lanes, int limit) {
        long bits = IntVector.fromArray(SPECIES, lanes, 0).lt(limit).toLong();
        return VectorMask.fromLong(SPECIES, bits).trueCount();
    }

    public static void main(String[] args) {
        int[] lanes = {1, -2, 3, -4};
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            sum += countBelow(lanes, i & 3);
        }
        System.out.println(sum);
    }
}
