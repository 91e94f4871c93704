import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** Runs the case in each folder in a class loader of its own, and prints one line with its output or its failure. */
public class Run {
    public static void main(String[] folders) throws Exception {
        PrintStream out = System.out;
        for (String folder : folders) {
            var output = new ByteArrayOutputStream();
            System.setOut(new PrintStream(output));
            try (var loader = new URLClassLoader(new URL[] {Path.of(folder).toUri().toURL()}, null)) {
                for (String file : Boolean.getBoolean("link") ? Path.of(folder).toFile().list() : new String[0]) {
                    // These are there to make linking fail.
                    if (file.equals("Far") || file.equals("Orphan.class")) continue;
                    // Links the class, and so verifies it.
                    loader.loadClass(file.replace(".class", "")).getDeclaredMethods();
                }
                loader.loadClass("Main").getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } catch (Throwable failure) {
                System.out.print("FAILED " + failure + " " + failure.getCause());
            }
            out.println(output.toString().replace('\n', ' '));
        }
    }
}
