import java.lang.foreign.*;

/** Closes a shared arena while a hot loop on another thread reads from it. */
public class Closing {
    static long sum(MemorySegment segment, long rounds) {
        long sum = 0;
        for (long i = 0; i < rounds; i++) {
            sum += segment.get(ValueLayout.JAVA_BYTE, i & 0xfff);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(64 << 20);
        for (int i = 0; i < 5000; i++) {
            sum(segment, 100);
        }
        Thread reader = Thread.ofPlatform().start(() -> {
            try {
                sum(segment, Long.MAX_VALUE);
            } catch (IllegalStateException e) {
                System.out.println(e.getMessage());
            }
        });
        // An access to another arena, which this thread is in all but always, holds up no close.
        MemorySegment other = Arena.global().allocate(64 << 20);
        Thread.ofPlatform().daemon().start(() -> { while (other.asSlice(1).mismatch(other.asSlice(0, other.byteSize() - 1)) < 0); });
        Thread.sleep(200);
        for (int i = 0; i < 50; i++) Arena.ofShared().close();
        arena.close();
        reader.join();
    }
}
