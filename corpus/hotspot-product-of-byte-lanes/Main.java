import jdk.incubator.vector.*;

public class Main {
    static byte product(byte[] lanes) {
        return ByteVector.fromArray(ByteVector.SPECIES_256, lanes, 0).reduceLanes(VectorOperators.MUL);
    }

    public static void main(String[] args) {
        byte[] lanes = new byte[32];
        for (int i = 0; i < lanes.length; i++) {
            lanes[i] = (byte) (2 * i + 3);
        }
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            lanes[i & 31] += 2;
            sum = sum * 31 + product(lanes);
        }
        System.out.println(sum);
    }
}
