// References in locals, on the operand stack, in arguments and in a pending exception are all found and updated.
public class Roots {
    static int collect(int n) {
        if (n % 100 == 99) System.gc();
        return n;
    }

    static int sum(int[] a, long pad, int[] b, int n, int[] c) {
        return a[0] + b[0] * 10 + c[0] * 100 + n + (int) pad;
    }

    static int frame(int n) {
        int[] local = {n};
        Object sometimes = n % 2 == 0 ? new int[] {1} : "text";
        try {
            try {
                local[0] += sum(new int[] {1}, 1L << 40, new int[] {2}, collect(n), local);
                if (n % 3 == 0) throw new IllegalStateException(Integer.toString(n));
            } finally {
                collect(n);
            }
        } catch (IllegalStateException e) {
            local[0] += e.getMessage().length();
        }
        return local[0] + (sometimes instanceof int[] array ? array[0] : ((String) sometimes).length());
    }

    static int length(Object[] list) {
        int length = 0;
        for (; list != null; list = (Object[]) list[0]) length++;
        return length;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int n = 0; n < 300; n++) sum = sum * 31 + frame(n);
        System.out.println(sum);
        // A collector that recurses overflows its stack on a long list.
        Object[] list = null;
        for (int i = 0; i < 30_000; i++) list = new Object[] {list};
        System.gc();
        System.out.println(length(list));
    }
}
