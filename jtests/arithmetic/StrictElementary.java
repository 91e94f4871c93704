// The harness has both JVMs compute Math's functions as StrictMath does, so a program may print every bit of them.
public class StrictElementary {
    public static void main(String[] args) {
        long sum = 0;
        for (double x = 0.1; x < 20; x += 0.0731) {
            for (double y : new double[] {Math.sin(x), Math.cos(x), Math.exp(x), Math.log(x), Math.pow(x, 1.7)}) {
                sum = sum * 31 + Double.doubleToLongBits(y);
            }
        }
        System.out.println(sum);
    }
}
