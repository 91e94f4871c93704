// Deserialization finds classes through the loader of the nearest user code on the stack.
import java.io.*;
import java.util.*;
import java.util.function.IntSupplier;

public class Serialization {
    record Point(int x, String label) implements Serializable {}

    static class Base {
        int constructed = 7;
    }

    static class Node extends Base implements Serializable {
        final long id = 1L << 40;
        transient int lost = 3;
        Node self = this;
    }

    public static void main(String[] args) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(new TreeMap<>(Map.of(1, new Point(2, "two"))));
            out.writeObject(new Node());
            out.writeObject((IntSupplier & Serializable) () -> args.length + 5);
        }
        var in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()));
        System.out.println(in.readObject());
        Node node = (Node) in.readObject();
        System.out.println(List.of(node.constructed, node.id, node.lost, node.self == node));
        System.out.println(((IntSupplier) in.readObject()).getAsInt());
    }
}
