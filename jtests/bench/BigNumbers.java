import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** The library's big integers and decimals: a factorial's digits, and compound interest. */
public class BigNumbers {
    static long iteration() {
        BigInteger factorial = BigInteger.ONE;
        for (int n = 2; n <= 2000; n++) factorial = factorial.multiply(BigInteger.valueOf(n));
        BigDecimal total = BigDecimal.ZERO, rate = new BigDecimal("1.0025");
        for (int account = 1; account <= 400; account++) {
            BigDecimal balance = BigDecimal.valueOf(account * 1234L, 2);
            for (int month = 0; month < 120; month++) balance = balance.multiply(rate).setScale(2, RoundingMode.HALF_EVEN);
            total = total.add(balance);
        }
        return factorial.toString().hashCode() + total.unscaledValue().longValue();
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, BigNumbers::iteration);
    }
}
