// Atomic access to fields and elements of several widths, and unaligned views of bytes.
import java.lang.invoke.*;
import java.nio.ByteOrder;
import java.util.Arrays;

public class VarHandles {
    static final VarHandle SMALL, TOTAL, NAME;
    static final VarHandle DOUBLES = MethodHandles.arrayElementVarHandle(double[].class);
    static final VarHandle VIEW = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    byte small, neighbour = 7;
    String name = "old";
    static long total;

    static {
        try {
            SMALL = MethodHandles.lookup().findVarHandle(VarHandles.class, "small", byte.class);
            NAME = MethodHandles.lookup().findVarHandle(VarHandles.class, "name", String.class);
            TOTAL = MethodHandles.lookup().findStaticVarHandle(VarHandles.class, "total", long.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) {
        var object = new VarHandles();
        double[] doubles = new double[2];
        byte[] bytes = new byte[7];
        for (int i = 0; i < 200; i++) {
            TOTAL.getAndAdd((long) (byte) SMALL.getAndAdd(object, (byte) 3));
            DOUBLES.compareAndSet(doubles, i & 1, doubles[0], i * 0.5);
            VIEW.set(bytes, i & 3, (int) VIEW.get(bytes, 1) * 31 + i);
        }
        System.out.println(NAME.compareAndExchange(object, "old", "new") + " " + NAME.compareAndSet(object, "old", "newer"));
        System.out.println(Arrays.asList(object.small, object.neighbour, object.name, total, doubles[1], Arrays.toString(bytes)));
        try {
            VIEW.set(bytes, 4, 0);
        } catch (IndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }
    }
}
