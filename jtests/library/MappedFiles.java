// The natives of mapped buffers are registered by the library's own C code.
import static java.nio.file.StandardOpenOption.*;

import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.Arrays;

public class MappedFiles {
    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("mapped", ".bin");
        try (var channel = FileChannel.open(file, READ, WRITE)) {
            var buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 6).load();
            buffer.putInt(1, 0x01020304);
            buffer.force();
            System.out.println(Arrays.toString(Files.readAllBytes(file)));
        } finally {
            Files.delete(file);
        }
    }
}
