// isolated
// timeout: 60
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Locks, java.util.concurrent, allocation, class loading, unloading and invalidation, all at once. Every round's totals
 * are checked. An argument gives the number of seconds to go on for.
 */
public class Everything {
    static final int WORKERS = 4;
    static final int STEPS = 300;

    public abstract static class Shape {
        public abstract int sides();
    }

    /** A `Shape` with this many sides. */
    static byte[] shapeClass(int sides) {
        ClassDesc parent = ClassDesc.of("Everything$Shape");
        return ClassFile.of().build(ClassDesc.of("Polygon"), polygon -> polygon.withSuperclass(parent)
                .withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(parent, "<init>", ConstantDescs.MTD_void).return_())
                .withMethodBody("sides", MethodTypeDesc.of(ConstantDescs.CD_int), ClassFile.ACC_PUBLIC,
                        code -> code.loadConstant(sides).ireturn()));
    }

    static class Loader extends ClassLoader {
        Shape load(byte[] bytes) throws Exception {
            return (Shape) defineClass("Polygon", bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    record Tree(Tree left, Tree right, int[] payload) {
        static Tree of(int depth) {
            return depth == 0 ? null : new Tree(of(depth - 1), of(depth - 1), new int[] {depth});
        }

        static int weigh(Tree tree) {
            return tree == null ? 0 : weigh(tree.left) + weigh(tree.right) + tree.payload[0];
        }
    }

    static final byte[][] SHAPES = {shapeClass(3), shapeClass(4), shapeClass(5), shapeClass(6)};
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle CURRENT_ROUND = SITE.dynamicInvoker();
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final AtomicLong ATOMIC = new AtomicLong();
    static final ConcurrentHashMap<Integer, Long> COUNTS = new ConcurrentHashMap<>();
    static final BlockingQueue<Tree> QUEUE = new ArrayBlockingQueue<>(WORKERS);
    static final AtomicReferenceArray<Tree> SHELF = new AtomicReferenceArray<>(4096);

    static long underMonitor;
    static long underLock;
    static int turn;
    static int round;
    static boolean finished;

    static void expect(String what, long found, long wanted) {
        if (found != wanted) {
            throw new AssertionError(what + " is " + found + ", not " + wanted + ", in round " + round);
        }
    }

    static int fail(int value) {
        throw new IllegalStateException(Integer.toString(value));
    }

    static void step(int worker, int step, Shape shape, int sides) throws Throwable {
        synchronized (MONITOR) {
            underMonitor += shape.sides() - sides + 1;
        }
        LOCK.lock();
        try {
            underLock += step % 100 == 99 ? fail(1) : 1;
        } catch (IllegalStateException e) {
            underLock += Integer.parseInt(e.getMessage());
        } finally {
            LOCK.unlock();
        }
        ATOMIC.incrementAndGet();
        COUNTS.merge(step, 1L, Long::sum);
        expect("the call site's value", (int) CURRENT_ROUND.invokeExact(), round);
        QUEUE.put(Tree.of(4));
        Tree tree = QUEUE.take();
        WeakReference<Tree> weak = new WeakReference<>(tree);
        Tree older = SHELF.getAndSet((round * 1201 + worker * STEPS + step) % SHELF.length(), tree);
        expect("a tree", Tree.weigh(older == null ? tree : older), 26);
        expect("a weak reference", weak.get() == tree ? 1 : 0, 1);
    }

    static void work(int worker) throws Throwable {
        // Long runs of one class make compiled code speculate on it.
        int kind = (round / 50 + worker) % SHAPES.length;
        Shape shape = new Loader().load(SHAPES[kind]);
        for (int step = 0; step < STEPS; step++) {
            step(worker, step, shape, kind + 3);
        }
        if (round % 64 == 2 && worker == 0) {
            System.gc();
        }
        synchronized (MONITOR) {
            while (turn % WORKERS != worker) {
                MONITOR.wait();
            }
            turn++;
            MONITOR.notifyAll();
        }
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) : 0) * 1_000_000_000L;
        CyclicBarrier barrier = new CyclicBarrier(WORKERS, () -> {
            long steps = (long) ++round * WORKERS * STEPS;
            expect("the monitor's total", underMonitor, steps);
            expect("the lock's total", underLock, steps);
            expect("the atomic total", ATOMIC.get(), steps);
            expect("the map's total", COUNTS.values().stream().mapToLong(Long::longValue).sum(), steps);
            SITE.setTarget(MethodHandles.constant(int.class, round));
            finished = round >= 4 && System.nanoTime() >= end;
        });
        List<Thread> workers = new ArrayList<>();
        for (int i = 0; i < WORKERS; i++) {
            int worker = i;
            workers.add(Thread.ofPlatform().start(() -> {
                try {
                    while (!finished) {
                        work(worker);
                        barrier.await();
                    }
                } catch (Throwable e) {
                    e.printStackTrace();
                    Runtime.getRuntime().halt(1);
                }
            }));
        }
        for (Thread worker : workers) {
            worker.join();
        }
        System.err.println(round + " rounds");
        System.out.println("all totals agree");
    }
}
