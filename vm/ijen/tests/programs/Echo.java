import java.util.Arrays;

/** Prints what the launcher has passed on. */
public class Echo {
    public static void main(String[] args) {
        System.out.println(Arrays.toString(args));
        for (String name : new String[] {"greeting", "java.class.path", "sun.java.command", "user.dir", "java.home"}) {
            System.out.println(System.getProperty(name));
        }
        System.out.println(Echo.class.desiredAssertionStatus());
        System.out.println(Echo.class.getClassLoader() == null);
        // A proxy class of the boot loader has a package that was loaded from nowhere.
        java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, given) -> null);
        System.out.println(Arrays.asList(Package.getPackages()).contains(null));
        System.out.println(Thread.currentThread());
    }
}
