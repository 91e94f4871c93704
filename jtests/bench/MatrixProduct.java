/** Nested floating-point loops over arrays of arrays. */
public class MatrixProduct {
    static double[][] multiply(double[][] a, double[][] b) {
        double[][] product = new double[a.length][b[0].length];
        for (int i = 0; i < a.length; i++) {
            for (int k = 0; k < b.length; k++) {
                double[] row = product[i], other = b[k];
                double factor = a[i][k];
                for (int j = 0; j < row.length; j++) row[j] += factor * other[j];
            }
        }
        return product;
    }

    public static void main(String[] args) throws Exception {
        var dice = new Bench.Dice();
        double[][] matrix = new double[200][200];
        for (double[] row : matrix) {
            for (int j = 0; j < row.length; j++) row[j] = dice.below(1000) / 64.0;
        }
        Bench.run(args, () -> {
            double[][] square = multiply(matrix, matrix);
            double trace = 0;
            for (int i = 0; i < square.length; i++) trace += square[i][i];
            return (long) trace;
        });
    }
}
