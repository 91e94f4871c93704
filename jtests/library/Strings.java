// The string operations that JVMs intrinsify, on both encodings and at lengths around a vector's.
import java.nio.charset.StandardCharsets;

public class Strings {
    public static void main(String[] args) {
        for (String alphabet : new String[] {"abc", "ab\u00e9", "a\u20acc"}) {
            long sum = 0;
            for (int length : new int[] {0, 1, 7, 8, 15, 16, 17, 31, 33, 64, 70}) {
                String text = alphabet.repeat(30).substring(0, length), longer = text.concat("z");
                byte[] encoded = longer.getBytes(StandardCharsets.UTF_8);
                for (int value : new int[] {text.hashCode(), text.compareTo(longer), longer.compareTo(alphabet), longer.indexOf('z'),
                        longer.indexOf("cz"), text.lastIndexOf(alphabet), text.indexOf('\u20ac', 2), encoded.length,
                        new String(encoded, StandardCharsets.UTF_8).equals(longer) ? 1 : 0,
                        new String(text.toCharArray()).toUpperCase().hashCode(), text.replace('a', '\u0100').hashCode()}) {
                    sum = sum * 31 + value;
                }
            }
            System.out.println(sum);
        }
        System.out.println(new String("interned").intern() == "interned");
        System.out.println("nul\0 and \ud83d\ude00".codePoints().sum());
        System.out.println(String.format("%5d|%-6s|%.3f|%x", 42, "ab", Math.PI, -1L));
        System.out.println("a1b22c333".replaceAll("(\\d)+", "<$1>") + Double.parseDouble("1e-7"));
    }
}
