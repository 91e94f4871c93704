/** Getters of every type that one subclass inherits and another overrides, called in a loop and on null. */
public class VirtualGetters {
    static class Base {
        byte small = -3;
        char letter = '\ufffe';
        long wide = 1L << 40;
        float single = 0.5f;
        double precise = -0.25;
        boolean flag = true;
        String name = "base";

        byte small() { return small; }
        char letter() { return letter; }
        long wide() { return wide; }
        float single() { return single; }
        double precise() { return precise; }
        boolean flag() { return flag; }
        String name() { return name; }
    }

    static class Heir extends Base {}

    static class Rebel extends Base {
        @Override byte small() { return 1; }
        @Override char letter() { return 'r'; }
        @Override long wide() { return -wide; }
        @Override float single() { return 8; }
        @Override double precise() { return 16; }
        @Override boolean flag() { return false; }
        @Override String name() { return "a rebel"; }
    }

    static double sum(Base[] all) {
        double sum = 0;
        for (int i = 0; i < all.length; i++) {
            Base each = all[i];
            sum = sum * 0.5 + i * each.small() + each.letter() + each.wide() + each.single() * each.precise();
            if (each.flag()) sum += all[i].name().length();
        }
        return sum;
    }

    public static void main(String[] args) {
        double total = 0;
        for (int round = 0; round < 200; round++) {
            try {
                total += sum(new Base[] {new Base(), new Heir(), new Rebel(), round % 50 == 49 ? null : new Heir()});
            } catch (NullPointerException e) {
                System.out.println(round + " " + e.getStackTrace()[0].getMethodName());
            }
        }
        System.out.println(total);
    }
}
