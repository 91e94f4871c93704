import java.lang.reflect.Array;
import java.util.List;

/** What Array, arraycopy and Class.forName answer for every pairing of awkward arguments. */
public class Refusals {
    interface Action {
        Object run() throws Exception;
    }

    static void show(String label, Action action) {
        String outcome;
        try {
            outcome = String.valueOf(action.run());
        } catch (Throwable e) {
            outcome = e.toString();
        }
        System.out.println(label.concat(": ").concat(outcome));
    }

    static Object[] arrays() {
        return new Object[] {
            null, "text", new boolean[1], new byte[] {-3}, new char[] {'a'}, new short[1], new long[] {1L << 40},
            new float[1], new String[] {"s"}, new Object[] {1}, new Integer[] {2}, new int[1][1],
        };
    }

    public static void main(String[] args) {
        for (Object array : arrays()) {
            for (int index = 0; index < 2; index++) {
                int at = index;
                show("get", () -> Array.get(array, at) instanceof int[] ? "int[]" : Array.get(array, at));
                show("getShort", () -> Array.getShort(array, at));
                show("getFloat", () -> Array.getFloat(array, at));
                show("getBoolean", () -> Array.getBoolean(array, at));
                show("setChar", () -> {
                    Array.setChar(array, at, 'x');
                    return Array.get(array, at);
                });
                for (Object value : new Object[] {null, true, (byte) -1, 7, 2.5, "v"}) {
                    show("set", () -> {
                        Array.set(array, at, value);
                        return Array.get(array, at);
                    });
                }
            }
        }
        for (Object source : arrays()) {
            for (Object target : arrays()) {
                show("copy", () -> {
                    System.arraycopy(source, 0, target, 0, 1);
                    return "done";
                });
            }
            for (int[] range : new int[][] {{-1, -1, -1}, {0, -1, -1}, {0, 0, -1}, {1, 1, Integer.MAX_VALUE}, {0, 1, 1}}) {
                show("range", () -> {
                    System.arraycopy(source, range[0], source, range[1], range[2]);
                    return "done";
                });
            }
        }
        for (Class<?> element : new Class<?>[] {null, void.class, int.class, String[].class}) {
            show("new", () -> Array.newInstance(element, -1));
            show("new", () -> Array.newInstance(element, 2).getClass());
            for (int[] lengths : new int[][] {{}, {0, -2}, new int[255], new int[256]}) {
                show("multi", () -> Array.newInstance(element, lengths).getClass().getName().length());
            }
        }
        for (String name : List.of("", "int", "[I", "[V", "[", "[Ljava.lang.String;", "[Lno.Such;", "[Ljava.lang.String",
                "java/lang/String", "java..lang", "no.Such", "a;b", "Ljava.lang.String;")) {
            show(name, () -> Class.forName(name, false, null));
        }
        for (String name : List.of("[L[I;", "[L;", "[LRefusals;;", "[La..b;", "[[LRefusals;", "LRefusals;")) {
            show(name, () -> Class.forName(name));
        }
        try {
            var handle = java.lang.invoke.MethodHandles.arrayElementVarHandle(int[].class);
            java.lang.invoke.VarHandle.class.getMethod("get", Object[].class).invoke(handle, (Object) new Object[0]);
        } catch (ReflectiveOperationException e) {
            System.out.println(e.getCause());
        }
    }
}
