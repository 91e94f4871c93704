/*
 * @test
 * @summary {{summary}}
{{tags}}
 */

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Runs the program in a JVM of its own, where it has to do what it does in the interpreter.
 * The JVM options of jtreg and the arguments of this class come last, so that -Xint overrides -Xcomp.
 */
public class {{name}} {
    /** What it takes to show the bug. */
    static final String[] FLAGS = {{flags}};

    /** These rule out differences that are no bugs. */
    static final String[] COMMON_FLAGS = {{common_flags}};

    static final String[] PROGRAM = {{program}};

    /** The file with the right output, or null if only the ending counts. */
    static final String EXPECTED_OUTPUT = {{expected_output}};
    static final int EXPECTED_STATUS = {{status}};
    /** The exception that has to end the program, or null. */
    static final String EXPECTED_EXCEPTION = {{exception}};

    static final int SECONDS = {{seconds}};
    static final int RUNS = {{runs}};

    static final String SOURCES = System.getProperty("test.src", ".");

    public static void main(String[] moreFlags) throws Exception {
        List<String> command = command(moreFlags);
        System.out.println(String.join(" ", command));
        for (int run = 0; run < RUNS; run++) {
            check(command);
        }
    }

    static List<String> command(String[] moreFlags) {
        List<String> command = new ArrayList<>();
        command.add(Paths.get(System.getProperty("test.jdk", System.getProperty("java.home")), "bin", "java").toString());
        command.addAll(Arrays.asList(COMMON_FLAGS));
        command.addAll(Arrays.asList(FLAGS));
        String options = System.getProperty("test.vm.opts", "") + " " + System.getProperty("test.java.opts", "");
        if (!options.trim().isEmpty()) {
            command.addAll(Arrays.asList(options.trim().split("\\s+")));
        }
        command.addAll(Arrays.asList(moreFlags));
        String classes = System.getProperty("test.classes", System.getProperty("java.class.path"));
        command.addAll(Arrays.asList("-cp", classes + File.pathSeparator + SOURCES));
        command.addAll(Arrays.asList(PROGRAM));
        return command;
    }

    static void check(List<String> command) throws Exception {
        File output = new File("actual.txt");
        File errorOutput = new File("stderr.txt");
        ProcessBuilder builder = new ProcessBuilder(command).redirectOutput(output).redirectError(errorOutput);
        builder.environment().put("LC_ALL", "C.UTF-8");
        Process process = builder.start();
        process.getOutputStream().close();
        long seconds = (long) Math.ceil(SECONDS * Double.parseDouble(System.getProperty("test.timeout.factor", "1")));
        if (!process.waitFor(seconds, TimeUnit.SECONDS)) {
            process.destroyForcibly().waitFor();
            throw new AssertionError("still running after " + seconds + " s");
        }

        String errors = read(errorOutput);
        System.err.print(errors);
        if (process.exitValue() != EXPECTED_STATUS) {
            System.out.print(read(output));
            throw new AssertionError("exit status " + process.exitValue() + " instead of " + EXPECTED_STATUS);
        }
        if (EXPECTED_EXCEPTION != null && !errors.contains(EXPECTED_EXCEPTION)) {
            throw new AssertionError("it did not end with " + EXPECTED_EXCEPTION);
        }
        if (EXPECTED_OUTPUT != null) {
            compare(read(new File(SOURCES, EXPECTED_OUTPUT)).split("\r?\n", -1), read(output).split("\r?\n", -1));
        }
    }

    static void compare(String[] expected, String[] actual) {
        for (int index = 0; index < Math.max(expected.length, actual.length); index++) {
            if (!line(actual, index).equals(line(expected, index))) {
                throw new AssertionError("line " + (index + 1) + ": " + line(actual, index) + " instead of " + line(expected, index));
            }
        }
    }

    static String line(String[] lines, int index) {
        return index < lines.length ? '"' + lines[index] + '"' : "the end";
    }

    /** In this encoding, texts are equal only if their bytes are. */
    static String read(File file) throws Exception {
        return new String(Files.readAllBytes(file.toPath()), StandardCharsets.ISO_8859_1);
    }
}
