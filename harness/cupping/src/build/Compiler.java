package cupping;

import com.sun.tools.javac.api.*;
import com.sun.tools.javac.code.*;
import com.sun.tools.javac.platform.PlatformUtils;
import java.io.*;
import java.net.URI;
import java.util.*;
import javax.tools.*;

/**
 * A warm javac. A request holds options, one per line, then the path and text of each source. The answer holds the
 * errors, empty if there are none, then the path and bytes of each class.
 */
public final class Compiler {
    /** A reused context keeps every name it has seen, so it is replaced now and then. */
    private static final int COMPILATIONS_PER_CONTEXT = 2000;
    private static final List<String> OPTIONS = List.of("-proc:none", "-nowarn", "-Xlint:none", "-Xmaxerrs", "5");
    private static final String RELEASE = "--release=";

    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private final Map<String, ByteArrayOutputStream> classes = new TreeMap<>();
    /** By release, which is empty for this JDK's own. */
    private final Map<String, JavaFileManager> sharedFiles = new HashMap<>();
    private JavacTaskPool contexts;
    private int compilations;

    public static void main(String[] args) throws IOException {
        Compiler compiler = new Compiler();
        Wire wire = new Wire();
        wire.send(List.of());
        while (true) {
            wire.send(compiler.answer(wire.receive()));
        }
    }

    private List<byte[]> answer(Deque<byte[]> request) throws IOException {
        List<String> options = new ArrayList<>(OPTIONS);
        options.addAll(Wire.text(request.remove()).lines().toList());
        List<JavaFileObject> sources = new ArrayList<>();
        while (!request.isEmpty()) {
            sources.add(source(Wire.text(request.remove()), Wire.text(request.remove())));
        }
        classes.clear();
        StringWriter errors = new StringWriter();
        boolean compiled = compile(options, sources, errors);
        List<byte[]> answer = new ArrayList<>();
        answer.add(Wire.bytes(compiled ? "" : errors + "\n"));
        classes.forEach((name, bytes) -> {
            answer.add(Wire.bytes(name.replace('.', '/') + ".class"));
            answer.add(bytes.toByteArray());
        });
        return answer;
    }

    private boolean compile(List<String> options, List<JavaFileObject> sources, StringWriter errors)
            throws IOException {
        DiagnosticListener<JavaFileObject> listener = diagnostic -> {
            if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                errors.append(diagnostic + "\n");
            }
        };
        if (!options.stream().allMatch(this::suitsAReusedContext)) {
            try (JavaFileManager files = inMemory(library(""))) {
                return javac.getTask(errors, files, listener, options, null, sources).call();
            }
        }
        // Reusing the context, as jshell does, keeps the library's symbols loaded: one file compiles at batch speed.
        if (compilations++ % COMPILATIONS_PER_CONTEXT == 0) {
            contexts = new JavacTaskPool(3);
        }
        // With `--release`, javac would open that release's library anew for each program, which takes longer than the rest.
        String option = options.stream().filter(each -> each.startsWith(RELEASE)).findAny().orElse(RELEASE);
        String release = option.substring(RELEASE.length());
        if (options.remove(option)) {
            options.addAll(List.of("-source", release, "-target", release));
        }
        JavaFileManager files = sharedFiles.computeIfAbsent(release, unused -> inMemory(library(release)));
        return contexts.getTask(errors, files, listener, options, null, sources, task -> {
            Symtab symbols = Symtab.instance(((BasicJavacTask) task).getContext());
            boolean compiled = task.call();
            forgetProgram(symbols);
            return compiled;
        });
    }

    /** A release that javac does not know is left to a fresh context, which says so. */
    private boolean suitsAReusedContext(String option) {
        if (option.startsWith(RELEASE)) {
            String release = option.substring(RELEASE.length());
            return sharedFiles.containsKey(release) || PlatformUtils.lookupPlatformDescription(release) != null;
        }
        return OPTIONS.contains(option) || option.startsWith("--add-modules=");
    }

    /** The pool forgets top-level classes only, and the next program has nested ones of the same names. */
    private static void forgetProgram(Symtab symbols) {
        List<Symbol.ClassSymbol> all = new ArrayList<>();
        symbols.getAllClasses().forEach(all::add);
        for (Symbol.ClassSymbol symbol : all) {
            if (symbol.sourcefile != null && symbol.packge().modle == symbols.unnamedModule) {
                symbols.removeClass(symbols.unnamedModule, symbol.flatname);
                if (symbol.owner instanceof Symbol.PackageSymbol owner) {
                    owner.members().remove(symbol);
                }
            }
        }
    }

    private static JavaFileObject source(String path, String text) {
        return new SimpleJavaFileObject(new File("/" + path).toURI(), JavaFileObject.Kind.SOURCE) {
            @Override
            public String getName() {
                return path;
            }

            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return text;
            }
        };
    }

    private JavaFileManager library(String release) {
        return release.isEmpty()
                ? javac.getStandardFileManager(null, Locale.ROOT, null)
                : PlatformUtils.lookupPlatformDescription(release).getFileManager();
    }

    private JavaFileManager inMemory(JavaFileManager library) {
        return new ForwardingJavaFileManager<>(library) {
            @Override
            public JavaFileObject getJavaFileForOutput(
                    Location to, String name, JavaFileObject.Kind kind, FileObject from) {
                return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
                    @Override
                    public OutputStream openOutputStream() {
                        return classes.computeIfAbsent(name, unused -> new ByteArrayOutputStream());
                    }
                };
            }
        };
    }
}
