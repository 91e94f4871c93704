import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;

/** Shows what the flags have made of the thing that its first argument names. */
public class Flagged {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "heap" -> System.out.println(Runtime.getRuntime().maxMemory() >> 20);
            case "processors" -> System.out.println(Runtime.getRuntime().availableProcessors());
            case "arguments" -> System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
            case "properties" -> {
                for (String name : Arrays.copyOfRange(args, 1, args.length)) {
                    System.out.println(name + " " + System.getProperty(name, "").equals("mine"));
                }
            }
            case "options" -> {
                for (String name : Arrays.copyOfRange(args, 1, args.length)) {
                    var option = diagnostics().getVMOption(name);
                    System.out.println(name + " " + option.getValue() + " " + option.getOrigin() + " " + option.isWriteable());
                }
            }
            case "depth" -> System.out.println(traceAt(3000).length);
            case "hidden" -> {
                Runnable lambda = () -> System.out.println(new Throwable().getStackTrace().length);
                lambda.run();
                var walker = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
                Runnable asksForCaller = () -> System.out.println(walker.getCallerClass());
                asksForCaller.run();
            }
            case "null" -> {
                System.out.println(isExplained(null));
                diagnostics().setVMOption("ShowCodeDetailsInExceptionMessages", args[1]);
                System.out.println(isExplained(null));
            }
            case "direct" -> {
                try {
                    System.out.println(ByteBuffer.allocateDirect(2 << 20).capacity());
                } catch (OutOfMemoryError e) {
                    System.out.println("refused");
                }
            }
            case "unload" -> {
                var loader = new WeakReference<>(new URLClassLoader(new URL[] {Path.of("classes").toUri().toURL()}, null)
                        .loadClass("Echo").getClassLoader());
                System.gc();
                System.gc();
                System.out.println(loader.refersTo(null));
            }
            case "collect" -> {
                for (int i = 0; i < Integer.parseInt(args[1]); i++) {
                    System.gc();
                }
            }
            case "exhaust" -> {
                for (int i = 0; i < 2; i++) {
                    try {
                        System.out.println(new long[1 << 28].length);
                    } catch (OutOfMemoryError e) {
                        System.out.println("caught");
                    }
                }
            }
            case "files" -> {
                var open = new ArrayList<FileInputStream>();
                try {
                    while (open.size() < 200) {
                        open.add(new FileInputStream("/dev/null"));
                    }
                } catch (IOException e) {
                    open.forEach(Flagged::close);
                }
                System.out.println(open.size() == 200);
            }
            default -> System.out.println(Class.forName(args[0]));
        }
    }

    static HotSpotDiagnosticMXBean diagnostics() {
        return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    }

    static StackTraceElement[] traceAt(int depth) {
        return depth == 0 ? new Throwable().getStackTrace() : traceAt(depth - 1);
    }

    static boolean isExplained(int[] array) {
        try {
            return array.length < 0;
        } catch (NullPointerException e) {
            return e.getMessage() != null;
        }
    }

    static void close(FileInputStream stream) {
        try {
            stream.close();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
