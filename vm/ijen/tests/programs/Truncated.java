import static java.nio.file.StandardOpenOption.*;

import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Touches a mapped file after its end has been cut off. */
public class Truncated {
    public static void main(String[] args) throws Exception {
        try (var file = FileChannel.open(Files.createTempFile(Path.of("."), "mapped", ""), READ, WRITE, DELETE_ON_CLOSE)) {
            var mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            file.truncate(0);
            attempt(() -> System.out.print(mapped.getLong(8192) > Long.MAX_VALUE ? "?" : ""));
            attempt(() -> mapped.put(8192, (byte) 1));
            attempt(() -> mapped.get(0, new byte[1000]));
        }
    }

    /** The error may come a little after the access. */
    static void attempt(Runnable access) {
        try {
            access.run();
            Thread.sleep(1);
            System.out.println("no error");
        } catch (InternalError | InterruptedException e) {
            System.out.println(e.getClass());
        }
    }
}
