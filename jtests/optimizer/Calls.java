// Each way in which a call loses its indirection, and a call site that changes its target under compiled code.
// CHECK-RUN: warm
// CHECK-STAT: rewrite.inlined >= 5
// CHECK-STAT: rewrite.inlined-late >= 1
// CHECK-STAT: rewrite.unique-method >= 1
// CHECK-STAT: rewrite.guarded-receiver >= 1
// CHECK-STAT: rewrite.further-receiver >= 1
// CHECK-STAT: rewrite.exact-receiver >= 1
// CHECK-STAT: rewrite.method-handle >= 1
// CHECK-STAT: rewrite.constant-call-site >= 1
// CHECK-STAT: rewrite.followed-chain >= 2
// CHECK-STAT: rewrite.threaded-jump >= 1
// CHECK-STAT: rewrite.pruned-branch >= 1
// CHECK-STAT: rewrite.selected >= 1
// CHECK-STAT: rewrite.folded >= 1
// CHECK-STAT: rewrite.numbered >= 1
// CHECK-STAT: rewrite.decided-branch >= 1
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

public class Calls {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();
    static final IntUnaryOperator[] MANY = {x -> x + 1, x -> x * 3, x -> -x, x -> x ^ 5, x -> x >> 1};

    static class Base {
        int size() {
            return 3;
        }
    }

    static final class Holder {
        IntUnaryOperator operator;

        int apply(int x) {
            return operator.applyAsInt(x);
        }
    }

    static int aroundAChange(int round) throws Throwable {
        int before = (int) INVOKER.invokeExact();
        retarget(round);
        return before * 100 + (int) INVOKER.invokeExact();
    }

    static void retarget(int round) {
        if (round % 300 == 299) SITE.setTarget(MethodHandles.constant(int.class, round));
    }

    static int revealedLate(int x, int count) {
        Holder holder = new Holder();
        holder.operator = y -> y * 7;
        for (int i = 0; i < count; i++) x = holder.apply(x) + 1;
        return x;
    }

    record Link(int value, Link next) {}

    static int chained(int x, Link tail) {
        int sum = 0;
        for (Link link = new Link(x, new Link(x % 7, tail)); link != null; link = link.next) {
            if (link.value == 6) break;
            sum = sum * 3 + link.value;
        }
        return sum + IntStream.range(0, x % 5).map(i -> i * x).filter(i -> i % 3 != 0).sum();
    }

    static boolean isInside(int[] bounds, int x) {
        if (x < bounds[0]) return false;
        if (x > bounds[1]) return false;
        return true;
    }

    static int mixed(Base base, CharSequence text, int[] bounds, int x) {
        int result = base.size() + text.length() + new Base().size();
        if (isInside(bounds, x)) result += 1000 / (x | 1);
        return result + (x % 2 == 0 ? x * x : 5) + (x % 3 == 0 ? 1 : 0);
    }

    public static void main(String[] args) throws Throwable {
        Holder shared = new Holder();
        long hash = 0;
        for (int round = 0; round < 1000; round++) {
            for (IntUnaryOperator operator : MANY) {
                shared.operator = operator;
                hash += shared.apply(round);
            }
            hash = hash * 31 + aroundAChange(round) + revealedLate(round, 2);
            hash = hash * 31 + chained(round, round % 2 == 0 ? null : new Link(round % 11, null));
            hash = hash * 31 + mixed(new Base(), round < 900 ? "text" : new StringBuilder("ab"), new int[] {20, 70}, round % 100);
            if (round % 100 == 99) System.out.println(hash);
        }
    }
}
