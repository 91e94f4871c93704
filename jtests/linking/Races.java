// Threads that resolve one constant at once agree on the outcome, and a circular hierarchy that two threads enter at
// different classes is an error for both.
// modes: interp
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.util.concurrent.*;

public class Races {
    static String outcome(Future<?> task) throws InterruptedException {
        try {
            task.get();
            return "linked";
        } catch (ExecutionException e) {
            return (e.getCause() instanceof LinkageError ? e.getCause() : e.getCause().getCause()).getClass().getName();
        }
    }

    static Future<?> start(Callable<?> work) {
        var task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    /** Keeps the first request for a class waiting, and answers it otherwise than the second. */
    static class Fickle extends ClassLoader {
        static { registerAsParallelCapable(); }

        final Semaphore asked = new Semaphore(0), answer = new Semaphore(0);
        boolean isFirst = true, refusesFirst;

        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

        @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.equals("Wanted")) return super.loadClass(name);
            boolean refuses = isFirst == refusesFirst;
            if (isFirst) {
                isFirst = false;
                asked.release();
                answer.acquireUninterruptibly();
            }
            if (refuses) throw new ClassNotFoundException(name);
            return define(ClassFile.of().build(ClassDesc.of(name), c -> { }));
        }
    }

    static class Circular extends ClassLoader {
        static { registerAsParallelCapable(); }

        final Semaphore eggIsWaiting = new Semaphore(0), henIsLocked = new Semaphore(0);
        volatile boolean isFirst = true;

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals("Hen") && isFirst) {
                isFirst = false;
                eggIsWaiting.release();
                henIsLocked.acquireUninterruptibly();
            }
            return super.loadClass(name, resolve);
        }

        @Override protected Class<?> findClass(String name) {
            if (name.equals("Hen")) henIsLocked.release();
            byte[] bytes = ClassFile.of().build(ClassDesc.of(name), c -> c.withSuperclass(ClassDesc.of(name.equals("Hen") ? "Egg" : "Hen")));
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        for (boolean refusesFirst : new boolean[] {true, false}) {
            var loader = new Fickle();
            loader.refusesFirst = refusesFirst;
            var go = loader.define(ClassFile.of().build(ClassDesc.of("User"), c -> c.withFlags(ACC_PUBLIC)
                    .withMethodBody("go", MTD_void, ACC_PUBLIC | ACC_STATIC, code -> code.ldc(ClassDesc.of("Wanted")).return_()))).getMethod("go");
            Future<?> slow = start(() -> go.invoke(null));
            loader.asked.acquire();
            String fast = outcome(start(() -> go.invoke(null)));
            loader.answer.release();
            System.out.println(fast + ", " + outcome(slow) + ", " + outcome(start(() -> go.invoke(null))));
        }

        var loader = new Circular();
        Future<?> egg = start(() -> Class.forName("Egg", false, loader));
        loader.eggIsWaiting.acquire();
        Future<?> hen = start(() -> loader.loadClass("Hen"));
        System.out.println(outcome(egg) + ", " + outcome(hen));
    }
}
