import static org.junit.Assert.assertEquals;

import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;
import shop.Ledger;

/** The last price makes a test fail, so that the report of a failure is compared too. */
@RunWith(Parameterized.class)
@org.junit.FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
public class LedgerTest {
    @Parameterized.Parameter
    public long price;

    @Parameterized.Parameters(name = "{0}")
    public static Object[] prices() {
        return new Object[] {1L, 250L, 0L};
    }

    @Test(timeout = 600_000)
    public void aRefundUndoesASale() {
        Ledger ledger = new Ledger().add(Ledger.Kind.SALE, "tea", price).add(Ledger.Kind.REFUND, "tea", price);
        assertEquals(Long.valueOf(0), ledger.totals().get("tea"));
    }

    @Test(expected = IllegalArgumentException.class)
    public void aPriceIsPositive() {
        new Ledger().add(Ledger.Kind.SALE, "tea", -price);
    }
}
