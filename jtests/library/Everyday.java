// A walk through the parts of the library that most programs touch.
import java.math.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.time.LocalDate;
import java.util.*;
import java.util.stream.*;
import java.util.zip.CRC32;

public class Everyday {
    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        List<Integer> numbers = random.ints(200, 0, 1000).boxed().sorted(Comparator.reverseOrder()).toList();
        Map<Integer, Integer> sums = numbers.stream().collect(Collectors.groupingBy(n -> n % 5, TreeMap::new, Collectors.summingInt(n -> n)));
        System.out.println(sums);
        System.out.println(new PriorityQueue<>(numbers).peek() + " " + new HashSet<>(numbers).size());
        System.out.println(BigInteger.valueOf(3).pow(300).mod(BigInteger.TEN.pow(30)));
        System.out.println(BigDecimal.ONE.divide(BigDecimal.valueOf(7), MathContext.DECIMAL128));
        System.out.println(LocalDate.of(2000, 2, 28).plusDays(400) + " " + StrictMath.sin(1) + " " + StrictMath.pow(2, 0.5));
        ByteBuffer buffer = ByteBuffer.allocateDirect(16).putLong(0x0102030405060708L).putFloat(1.5f).flip();
        CRC32 crc = new CRC32();
        crc.update(buffer);
        System.out.println(crc.getValue() + " " + buffer.getShort(3));
        Path file = Files.createTempFile("everyday", ".txt");
        try {
            Files.write(file, List.of("one", "two"));
            System.out.println(Files.readAllLines(file) + " " + Files.size(file));
        } finally {
            Files.delete(file);
        }
    }
}
