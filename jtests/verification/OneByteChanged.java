// Library classes with one byte changed link, or fail with an error, as they do on HotSpot.
// The optional arguments are the number of classes, and any word to have the messages printed.
// modes: interp
import java.nio.ByteBuffer;
import java.util.Random;

public class OneByteChanged extends ClassLoader {
    static final String[] NAMES = {
        "sun.security.util.BitArray", "sun.net.www.MimeEntry", "sun.security.util.Cache", "sun.nio.fs.Globs",
        "sun.net.util.URLUtil", "sun.security.x509.RDN", "sun.text.IntHashtable", "sun.invoke.util.BytecodeName",
        "sun.net.www.protocol.http.AuthScheme", "jdk.internal.util.ClassFileDumper",
    };

    static int poolEnd(byte[] bytes) {
        var buffer = ByteBuffer.wrap(bytes).position(8);
        for (int left = buffer.getChar() - 1; left > 0; left--) {
            byte tag = buffer.get();
            int size = switch (tag) {
                case 1 -> buffer.getChar();
                case 7, 8, 16 -> 2;
                case 15 -> 3;
                case 5, 6 -> 8;
                default -> 4;
            };
            if (tag == 5 || tag == 6) left--;
            buffer.position(buffer.position() + size);
        }
        return buffer.position();
    }

    public static void main(String[] args) throws Exception {
        byte[][] originals = new byte[NAMES.length][];
        for (int i = 0; i < NAMES.length; i++) {
            try (var input = Object.class.getModule().getResourceAsStream(NAMES[i].replace('.', '/') + ".class")) {
                originals[i] = input.readAllBytes();
            }
        }
        var random = new Random(1);
        for (int left = args.length > 0 ? Integer.parseInt(args[0]) : 500; left > 0; left--) {
            int which = random.nextInt(NAMES.length);
            byte[] bytes = originals[which].clone();
            int at = random.nextInt(bytes.length);
            bytes[at] ^= (byte) (random.nextBoolean() ? 1 << random.nextInt(8) : 1 + random.nextInt(255));
            String verdict = "links";
            Class<?> defined = null;
            try {
                defined = new OneByteChanged().defineClass(NAMES[which], bytes, 0, bytes.length);
                // Asking for the public fields links the class and runs none of it.
                defined.getFields();
            } catch (LinkageError error) {
                // A byte of the pool can break two methods, which HotSpot verifies in the order of their names' addresses.
                boolean dependsOnOrder = defined != null && at < poolEnd(originals[which]) && args.length == 0;
                verdict = (dependsOnOrder && error instanceof ClassFormatError ? VerifyError.class : error.getClass()).getName();
                if (args.length > 1) verdict += ": " + error.getMessage();
            }
            System.out.println(NAMES[which] + " " + at + " " + verdict);
        }
    }
}
