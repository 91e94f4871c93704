// Table and lookup switches at the ends of their ranges, and switches on strings and enums.
public class Switches {
    enum Planet { MERCURY, VENUS, EARTH }

    static int table(int n) {
        int result = 0;
        switch (n) {
            case -2: result += 1;
            case -1: result += 10; break;
            case 1: return 7;
            default: result += 100;
            case 2: result += 1000;
        }
        return result;
    }

    static int top(int n) {
        return switch (n) {
            case Integer.MAX_VALUE - 2 -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 0;
        };
    }

    static int bottom(int n) {
        return switch (n) {
            case Integer.MIN_VALUE -> 1;
            case Integer.MIN_VALUE + 1 -> 2;
            case Integer.MIN_VALUE + 2 -> 3;
            default -> 0;
        };
    }

    static int lookup(int n) {
        return switch (n) {
            case Integer.MIN_VALUE -> 1;
            case -1000 -> 2;
            case 0 -> 3;
            case 3, 77, 1000 -> 4;
            case 1 << 20 -> 5;
            case Integer.MAX_VALUE -> 6;
            default -> 0;
        };
    }

    static int onlyDefault(int n) {
        switch (n) {
            default: return n + 1;
        }
    }

    static int words(String word) {
        return switch (word) {
            case "Aa" -> 1;
            case "BB" -> 2;
            case "" -> 3;
            default -> 0;
        };
    }

    public static void main(String[] args) {
        for (int centre : new int[] {0, -1000, 77, 1 << 20, Integer.MAX_VALUE}) {
            for (int offset = -3; offset <= 3; offset++) {
                int n = centre + offset;
                System.out.println(table(n) * 10000L + top(n) * 1000 + bottom(n) * 100 + lookup(n) * 10 + onlyDefault(n) % 10);
            }
        }
        for (String word : new String[] {"Aa", "BB", "C#", "", "x"}) System.out.println(words(word));
        for (Planet planet : Planet.values()) {
            switch (planet) {
                case VENUS -> System.out.println("hot");
                default -> System.out.println(planet);
            }
        }
    }
}
