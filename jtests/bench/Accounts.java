/** Monitors without contention: transfers between synchronized accounts. */
public class Accounts {
    static final class Account {
        private long balance = 1000;

        synchronized void deposit(long amount) {
            balance += amount;
        }

        synchronized boolean transfer(Account to, long amount) {
            if (balance < amount) return false;
            deposit(-amount);
            to.deposit(amount);
            return true;
        }
    }

    static long iteration() {
        Account[] accounts = new Account[100];
        for (int i = 0; i < accounts.length; i++) accounts[i] = new Account();
        var dice = new Bench.Dice();
        long done = 0;
        for (int i = 0; i < 600_000; i++) {
            if (accounts[dice.below(100)].transfer(accounts[dice.below(100)], dice.below(300))) done++;
        }
        return done;
    }

    public static void main(String[] args) throws Exception {
        Bench.run(args, Accounts::iteration);
    }
}
