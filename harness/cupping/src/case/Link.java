/** Prints whether the JVM accepts the class file `artifact`, or with which error it refuses it. */
public class Main extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] bytes = Main.class.getResourceAsStream("artifact").readAllBytes();
        try {
            // Reflection links a class, and so verifies it, without running any of its code.
            new Main().defineClass(null, bytes, 0, bytes.length).getDeclaredConstructors();
            System.out.println("accepted");
        } catch (LinkageError | SecurityException refusal) {
            System.out.println(refusal.getClass().getName());
        }
    }
}
