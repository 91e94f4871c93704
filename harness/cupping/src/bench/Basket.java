import java.util.List;

/** A small program in today's style: a lambda, a stream, a record and a format. */
class Basket {
    record Item(String name, int price) {}

    public static void main(String[] args) {
        List<Item> items = List.of(new Item("tea", 3), new Item("coffee", 4), new Item("cake", 6));
        int total = items.stream().filter(item -> item.price() > 3).mapToInt(Item::price).sum();
        System.out.println(String.format("%s costs %d of %d", items.get(1), items.get(1).price(), total));
        System.out.println("total " + total);
    }
}
