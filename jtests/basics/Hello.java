// The smallest program: boot, load one class, print.
public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello, world!");
    }
}
