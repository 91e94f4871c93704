/** Inherits a main method that is neither static nor public, and needs more than the default stack. */
class InstanceMain extends Deep {}

class Deep {
    void main() {
        System.out.println(depth(100_000));
    }

    static int depth(int left) {
        return left == 0 ? 0 : depth(left - 1) + 1;
    }
}
