import static java.nio.file.StandardOpenOption.*;

import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Touches a mapped file after its end has been cut off. */
public class Truncated {
    static volatile long rounds = 200_000;

    /** A loop that makes no call once it is compiled. */
    static long follow(java.nio.ByteBuffer mapped) {
        long sum = 0;
        for (long i = 0; i < rounds; i++) sum += mapped.getInt(8192);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        try (var file = FileChannel.open(Files.createTempFile(Path.of("."), "mapped", ""), READ, WRITE, DELETE_ON_CLOSE)) {
            var mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            for (int i = 0; i < 5; i++) follow(mapped);
            rounds = Long.MAX_VALUE;
            file.truncate(0);
            attempt(() -> follow(mapped));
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
