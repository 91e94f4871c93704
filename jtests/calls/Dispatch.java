// Selection of virtual, interface, default, super and private methods at one call site with many receivers.
public class Dispatch {
    interface Named {
        default int id() { return secret() + 1; }

        private int secret() { return 10; }

        static int helper() { return 1000; }
    }

    interface Left extends Named {
        default int id() { return Named.super.id() + 100; }
    }

    interface Right extends Named {}

    interface Again extends Named {
        int id();
    }

    abstract static class Partial implements Again {
        int twice() { return id() * 2; }

        private int own() { return 5; }
    }

    static class Plain implements Named {}

    static class Diamond implements Right, Left {}

    static class ClassWins {
        public int id() { return 3; }
    }

    static class Inherits extends ClassWins implements Left {}

    static class Concrete extends Partial {
        public int id() { return 4; }

        int own() { return 6; }
    }

    static class Deep extends Concrete {
        public int id() { return super.id() + Named.helper(); }

        int twice() { return super.twice() + 1; }

        public int hashCode() { return 42; }
    }

    public static void main(String[] args) {
        Named[] receivers = {new Plain(), new Diamond(), new Inherits(), new Concrete(), new Deep()};
        for (int kinds = 1; kinds <= receivers.length; kinds++) {
            long sum = 0;
            for (int i = 0; i < 300; i++) {
                Named receiver = receivers[i % kinds];
                sum += receiver.id();
                if (receiver instanceof Partial partial) sum += partial.twice() + partial.own();
                if (receiver instanceof Deep) sum += receiver.hashCode();
            }
            System.out.println(sum);
        }
    }
}
