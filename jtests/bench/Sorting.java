import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The library's merge sort with a chain of comparators. */
public class Sorting {
    record Person(String name, int age, double score) {}

    public static void main(String[] args) throws Exception {
        var dice = new Bench.Dice();
        List<Person> people = new ArrayList<>();
        for (String name : Bench.prose(10_000).split("\\s")) people.add(new Person(name, dice.below(90), dice.below(10_000) / 7.0));
        var order = Comparator.comparingInt(Person::age).thenComparing(Person::name).thenComparingDouble(Person::score).reversed();
        Bench.run(args, () -> {
            List<Person> sorted = new ArrayList<>(people);
            sorted.sort(order);
            long sum = 0;
            for (Person person : sorted) sum = sum * 31 + (long) person.score();
            return sum;
        });
    }
}
