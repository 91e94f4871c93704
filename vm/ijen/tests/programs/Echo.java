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
        System.out.println(Thread.currentThread());
    }
}
