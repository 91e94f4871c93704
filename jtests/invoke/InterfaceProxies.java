// A handle's proxy is a hidden class in another package than its lookup class. Handles refuse reflective invocation.
import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.function.IntSupplier;

public class InterfaceProxies {
    public static void main(String[] args) throws Exception {
        MethodHandle four = MethodHandles.constant(int.class, 4);
        System.out.println(MethodHandleProxies.asInterfaceInstance(IntSupplier.class, four).getAsInt());
        for (String name : new String[] {"invoke", "invokeExact"}) {
            try {
                MethodHandle.class.getMethod(name, Object[].class).invoke(four, (Object) new Object[0]);
            } catch (InvocationTargetException e) {
                System.out.println(e.getCause());
            }
        }
    }
}
