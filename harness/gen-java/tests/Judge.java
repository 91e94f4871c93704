import java.io.*;
import java.lang.classfile.*;
import java.lang.classfile.instruction.*;
import java.net.URI;
import java.nio.file.*;
import java.util.*;
import javax.tools.*;

/**
 * Compiles and runs every source in a folder, and prints one line for each that is invalid, throws or does not repeat
 * its output. Arguments: the folder, the release, and the number of single-opcode mutants to try per program (a negative
 * number only compiles). The last line gives the mutants that changed the output and all mutants, first over the whole
 * program and then without the lines that compute inputs and checksums.
 */
public class Judge {
    static final List<List<Opcode>> FAMILIES = List.of(
            family("IADD ISUB IMUL IDIV IREM IAND IOR IXOR ISHL ISHR IUSHR"),
            family("LADD LSUB LMUL LDIV LREM LAND LOR LXOR"),
            family("LSHL LSHR LUSHR"),
            family("FADD FSUB FMUL FDIV FREM"),
            family("DADD DSUB DMUL DDIV DREM"));
    static final String BOOKKEEPING = " *(sum|mix|checksum|seed|return .seed|return sum .).*";
    static final PrintStream OUT = System.out;
    static final Random RANDOM = new Random(1);

    /** Backward branches left to the running program, since a mutant may never end. */
    public static long fuel;

    public static void tick() {
        if (--fuel < 0) throw new VirtualMachineError("endless") {};
    }

    record Site(String className, int line, int position, Opcode opcode) {}

    static List<Opcode> family(String names) {
        return Arrays.stream(names.split(" ")).map(Opcode::valueOf).toList();
    }

    public static void main(String[] args) throws Exception {
        int mutants = Integer.parseInt(args[2]);
        int[] counts = new int[4];
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);
        for (Path path : Files.list(Path.of(args[0])).sorted().toList()) {
            Map<String, byte[]> classes = compile(javac, files, path, args[1]);
            if (classes == null || mutants < 0) continue;
            String expected = run(classes, null);
            if (expected.contains("threw") || !expected.equals(run(classes, null))) OUT.println(path + ": " + expected);
            List<Site> sites = sites(classes);
            List<String> lines = Files.readAllLines(path);
            for (int i = 0; i < mutants; i++) {
                Site site = sites.get(RANDOM.nextInt(sites.size()));
                int changed = run(classes, site).equals(expected) ? 0 : 1;
                for (int at = 0; at < (lines.get(site.line - 1).matches(BOOKKEEPING) ? 2 : 4); at += 2) {
                    counts[at] += changed;
                    counts[at + 1]++;
                }
            }
        }
        OUT.println(counts[0] + " " + counts[1] + " " + counts[2] + " " + counts[3]);
    }

    static Map<String, byte[]> compile(JavaCompiler javac, StandardJavaFileManager files, Path path, String release)
            throws IOException {
        // The JDK's class file library cannot read a tableswitch that ends at the largest int.
        String text = Files.readString(path).replaceAll("(case[-0-9, ]* )2147483647", "$1" + (Integer.MAX_VALUE - 64));
        Map<String, byte[]> classes = new TreeMap<>();
        var source = new SimpleJavaFileObject(URI.create("mem:///Main.java"), JavaFileObject.Kind.SOURCE) {
            public CharSequence getCharContent(boolean lenient) { return text; }
        };
        var memory = new ForwardingJavaFileManager<>(files) {
            public JavaFileObject getJavaFileForOutput(Location l, String name, JavaFileObject.Kind kind, FileObject s) {
                return new SimpleJavaFileObject(URI.create("mem:///" + name), kind) {
                    public OutputStream openOutputStream() {
                        return new ByteArrayOutputStream() {
                            public void close() { classes.put(name, toByteArray()); }
                        };
                    }
                };
            }
        };
        List<String> options = new ArrayList<>(List.of("-proc:none", "-nowarn", "-Xlint:none"));
        if (!release.equals("25")) options.addAll(List.of("--release", release));
        if (text.contains("jdk.incubator.vector")) options.add("--add-modules=jdk.incubator.vector");
        var errors = new StringWriter();
        if (javac.getTask(errors, memory, null, options, null, List.of(source)).call()) return classes;
        OUT.println(path + ": " + errors);
        return null;
    }

    static List<Site> sites(Map<String, byte[]> classes) {
        List<Site> sites = new ArrayList<>();
        classes.forEach((name, bytes) -> {
            int position = 0;
            int line = 1;
            for (MethodModel method : ClassFile.of().parse(bytes).methods()) {
                // A wrong offset for Unsafe would corrupt this JVM's heap.
                boolean mayChange = !method.methodName().stringValue().endsWith("Offset");
                for (CodeElement element : method.code().map(CodeModel::elementList).orElse(List.of())) {
                    if (element instanceof LineNumber number) line = number.line();
                    if (element instanceof OperatorInstruction op) {
                        if (mayChange && FAMILIES.stream().anyMatch(family -> family.contains(op.opcode()))) {
                            sites.add(new Site(name, line, position, op.opcode()));
                        }
                        position++;
                    }
                }
            }
        });
        return sites;
    }

    /** Changes the opcode at the site, if it is in this class, and makes every branch burn fuel. */
    static byte[] instrument(String name, byte[] bytes, Site site) {
        int[] position = {0};
        var file = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);
        return file.transformClass(file.parse(bytes), ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof BranchInstruction) {
                code.invokestatic(Judge.class.describeConstable().orElseThrow(), "tick", java.lang.constant.ConstantDescs.MTD_void);
            }
            if (element instanceof OperatorInstruction && site != null && site.className.equals(name) && position[0]++ == site.position) {
                var others = new ArrayList<>(FAMILIES.stream().filter(f -> f.contains(site.opcode)).findAny().orElseThrow());
                others.remove(site.opcode);
                element = OperatorInstruction.of(others.get(RANDOM.nextInt(others.size())));
            }
            code.with(element);
        }));
    }

    static String run(Map<String, byte[]> classes, Site site) throws ReflectiveOperationException {
        var loader = new ClassLoader(Judge.class.getClassLoader()) {
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (!classes.containsKey(name)) throw new ClassNotFoundException(name);
                byte[] bytes = instrument(name, classes.get(name), site);
                return defineClass(name, bytes, 0, bytes.length);
            }
        };
        var output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output));
        fuel = site == null ? 100_000_000 : 10_000_000;
        try {
            loader.loadClass("Main").getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        } catch (java.lang.reflect.InvocationTargetException e) {
            return "threw " + e.getCause() + " at " + List.of(e.getCause().getStackTrace()).stream().limit(3).toList();
        } catch (Error e) {
            return "threw " + e;
        }
        return output.toString();
    }
}
