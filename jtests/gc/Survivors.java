// Objects keep their contents, identity hashes and locks while they move, and old objects keep young ones alive.
// flags: -Xmx24m
public class Survivors {
    static final class Node {
        final int id;
        final int hash = System.identityHashCode(this);
        Node next;
        final byte[] payload;

        Node(int id, Node next) {
            this.id = id;
            this.next = next;
            payload = new byte[id % 50 == 0 ? 300_000 : id % 4000];
            if (payload.length > 0) payload[payload.length - 1] = (byte) id;
        }
    }

    static long digest(Node[] table) {
        long sum = 0;
        for (Node head : table) {
            for (Node node = head; node != null; node = node.next) {
                if (node.hash != System.identityHashCode(node)) throw new AssertionError("the hash changed");
                sum = sum * 31 + node.id + (node.payload.length > 0 ? node.payload[node.payload.length - 1] : 0);
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        Node[] table = new Node[150];
        System.gc();
        for (int id = 0; id < 8000; id++) {
            int at = id * 7919 % table.length;
            Node young = new Node(id, null);
            synchronized (young) {
                if (id % 3 == 0 || table[at] == null) table[at] = new Node(id + 1, young);
                else table[at].next = young;
            }
            if (id % 2000 == 1999) {
                if (id > 5000) System.gc();
                System.out.println(digest(table));
            }
        }
    }
}
