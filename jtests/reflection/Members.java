// Reflective calls, field access and construction, with their conversions and errors.
import java.lang.reflect.*;
import java.util.Arrays;

public class Members {
    private int count = 1;
    static final String NAME = "name";
    volatile double ratio;

    Members() {}

    private Members(int count, String... rest) {
        this.count = count + rest.length;
    }

    private long add(long a, char b) throws IllegalStateException {
        if (a < 0) throw new IllegalStateException("negative");
        return a + b + count;
    }

    public static void main(String[] args) throws Exception {
        Method add = Members.class.getDeclaredMethod("add", long.class, char.class);
        Members target = Members.class.getDeclaredConstructor(int.class, String[].class).newInstance(5, new String[2]);
        System.out.println(add);
        for (Object[] arguments : new Object[][] {{1, 'a'}, {-1L, 'a'}, {1.0, 'a'}, {}}) {
            try {
                System.out.println(add.invoke(target, arguments));
            } catch (InvocationTargetException | IllegalArgumentException e) {
                System.out.println(e.getClass() + " " + (e.getCause() instanceof IllegalStateException));
            }
        }
        Members.class.getDeclaredField("ratio").setInt(target, 3);
        for (Field field : Members.class.getDeclaredFields()) System.out.println(field + " = " + field.get(target));
        System.out.println(Arrays.stream(Members.class.getDeclaredConstructors()).map(Object::toString).sorted().toList());
        try {
            String.class.getDeclaredField("value").get("");
        } catch (IllegalAccessException e) {
            System.out.println("encapsulated");
        }
        Object grid = Array.newInstance(short.class, 2, 3);
        Array.setByte(Array.get(grid, 1), 2, (byte) -4);
        System.out.println(Arrays.deepToString((Object[]) grid) + Array.getLength(grid));
    }
}
