import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;

/** Defines and links each class in a file of names, lengths and bytes, and prints one line with its verdict. */
public class Link extends ClassLoader {
    public static void main(String[] arguments) throws Exception {
        var input = new DataInputStream(new BufferedInputStream(new FileInputStream(arguments[0])));
        var verdicts = new StringBuilder();
        while (input.available() > 0) {
            String name = input.readUTF().replace('/', '.');
            byte[] bytes = input.readNBytes(input.readInt());
            try {
                // Asking for the public fields links the class and runs none of it.
                new Link().defineClass(name, bytes, 0, bytes.length).getFields();
                verdicts.append("links\n");
            } catch (LinkageError error) {
                verdicts.append(error.toString().replaceAll("[^ -~]+", " ")).append('\n');
            }
        }
        System.out.print(verdicts);
    }
}
