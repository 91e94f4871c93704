package cupping;

import java.io.*;
import java.lang.reflect.*;
import java.util.*;

/**
 * Runs programs one after another, each in a fresh class loader. A request holds the main class, the number of
 * arguments, the arguments, then the path and bytes of each class. The answer holds the output and the error output.
 *
 * <p>Its package keeps it out of the forced compilations, which would add most of a second to one of the first runs.
 */
public final class Runner {
    private static final int OUTPUT_LIMIT = 16 << 20;

    public static void main(String[] unused) throws IOException {
        Wire wire = new Wire();
        System.setIn(new ByteArrayInputStream(new byte[0]));
        wire.send(new ArrayList<>());
        while (true) {
            Deque<byte[]> request = wire.receive();
            Capture out = new Capture();
            System.setOut(new PrintStream(out, false, "UTF-8"));
            String errors = run(request);
            wire.send(Arrays.asList(out.toByteArray(), Wire.bytes(errors)));
        }
    }

    /** Returns the error output that the launcher would give. */
    private static String run(Deque<byte[]> request) {
        String mainClass = Wire.text(request.remove());
        String[] args = new String[Integer.parseInt(Wire.text(request.remove()))];
        for (int i = 0; i < args.length; i++) {
            args[i] = Wire.text(request.remove());
        }
        Method main;
        try {
            main = Class.forName(mainClass, false, new Loader(request)).getMethod("main", String[].class);
        } catch (Throwable thrown) {
            return "Error: Unable to initialize main class " + mainClass + "\nCaused by: " + describe(thrown);
        }
        try {
            main.setAccessible(true);
            main.invoke(null, (Object) args);
            return "";
        } catch (Throwable thrown) {
            boolean isWrapped = thrown instanceof InvocationTargetException;
            return "Exception in thread \"main\" " + describe(isWrapped ? thrown.getCause() : thrown);
        }
    }

    private static String describe(Throwable thrown) {
        return thrown.getClass().getName() + ": " + thrown.getMessage();
    }

    private static final class Loader extends ClassLoader {
        private final Map<String, byte[]> files = new HashMap<>();

        Loader(Deque<byte[]> request) {
            super(ClassLoader.getSystemClassLoader().getParent());
            while (!request.isEmpty()) {
                files.put(Wire.text(request.remove()), request.remove());
            }
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            byte[] bytes = files.get(name.replace('.', '/').concat(".class"));
            if (bytes == null) {
                return super.loadClass(name, resolve);
            }
            // Asking the parents first would cost an exception for each class, in the interpreter.
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : defineClass(name, bytes, 0, bytes.length);
        }
    }

    private static final class Capture extends ByteArrayOutputStream {
        @Override
        public void write(byte[] bytes, int offset, int length) {
            if (count > OUTPUT_LIMIT) {
                Runtime.getRuntime().halt(0);
            }
            super.write(bytes, offset, length);
        }
    }
}
