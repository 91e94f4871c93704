// Under -Xcomp, a method whose loop turns out hot is profiled and compiled again, and then inlines a call that was
// unresolved the first time.
// modes: tier4
// CHECK-RUN: tier4 -XX:+PrintCompilation -XX:+PrintInlining
// CHECK: HotWithoutProfile::(main|sum) .*hot without a profile
// CHECK: Late::twice .*(accessor|inline)
public class HotWithoutProfile {
    static class Late {
        static long twice(int value) { return 2L * value; }
    }

    static long sum(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += Late.twice(i);
        return sum;
    }

    public static void main(String[] args) {
        System.out.println(sum(1_000_000));
    }
}
