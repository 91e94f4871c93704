import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Scanning and building strings: writes a document as JSON and reads it back. */
public class Json {
    private final String text;
    private int at;

    Json(String text) {
        this.text = text;
    }

    static void write(Object value, StringBuilder out) {
        if (value instanceof Map<?, ?> map) {
            out.append('{');
            map.forEach((key, member) -> {
                write(key, out);
                write(member, out.append(':'));
                out.append(',');
            });
            out.setCharAt(out.length() - 1, '}');
        } else if (value instanceof List<?> list) {
            out.append('[');
            for (Object element : list) {
                write(element, out);
                out.append(',');
            }
            out.setCharAt(out.length() - 1, ']');
        } else if (value instanceof String string) {
            out.append('"').append(string).append('"');
        } else {
            out.append(value);
        }
    }

    Object read() {
        int start = at;
        switch (text.charAt(at++)) {
            case '{':
                Map<Object, Object> map = new LinkedHashMap<>();
                do {
                    Object key = read();
                    at++;
                    map.put(key, read());
                } while (text.charAt(at++) == ',');
                return map;
            case '[':
                List<Object> list = new ArrayList<>();
                do list.add(read()); while (text.charAt(at++) == ',');
                return list;
            case '"':
                at = text.indexOf('"', at) + 1;
                return text.substring(start + 1, at - 1);
            default:
                while (Character.isDigit(text.charAt(at))) at++;
                return Long.parseLong(text, start, at, 10);
        }
    }

    public static void main(String[] args) throws Exception {
        var dice = new Bench.Dice();
        List<Object> document = new ArrayList<>();
        for (String name : Bench.prose(5000).split("\\s")) {
            document.add(Map.of("name", name, "id", dice.below(1_000_000), "scores", List.of(dice.below(100), dice.below(100))));
        }
        Bench.run(args, () -> {
            StringBuilder out = new StringBuilder();
            write(document, out);
            return (long) new Json(out.toString()).read().hashCode();
        });
    }
}
