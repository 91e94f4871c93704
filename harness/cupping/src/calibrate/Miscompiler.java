import java.lang.classfile.*;
import java.lang.instrument.*;
import java.lang.management.ManagementFactory;
import java.security.ProtectionDomain;
import java.util.*;

/**
 * An agent that makes a JVM faulty: with the argument `ISHR:IUSHR`, programs execute each ishr as an iushr. With
 * `ISHR:IUSHR:EliminateLocks` they do so only while that optimization is on.
 */
public final class Miscompiler implements ClassFileTransformer {
    private final Map<Opcode, Opcode> faults = new HashMap<>();

    public static void premain(String faults, Instrumentation instrumentation) {
        Miscompiler miscompiler = new Miscompiler();
        for (String fault : faults.split(",")) {
            String[] opcodes = fault.split(":");
            if (opcodes.length == 2 || isOn(opcodes[2])) {
                miscompiler.faults.put(Opcode.valueOf(opcodes[0]), Opcode.valueOf(opcodes[1]));
            }
        }
        instrumentation.addTransformer(miscompiler);
    }

    private static boolean isOn(String flag) {
        return !ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-XX:-" + flag);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (name == null || name.contains("/")) {
            return null;
        }
        byte[] faulty = bytes.clone();
        for (MethodModel method : ClassFile.of().parse(bytes).methods()) {
            method.findAttribute(Attributes.code()).ifPresent(code -> {
                int position = indexOf(bytes, code.codeArray());
                for (CodeElement element : code) {
                    if (element instanceof Instruction operator && faults.containsKey(operator.opcode())) {
                        faulty[position] = (byte) faults.get(operator.opcode()).bytecode();
                    }
                    position += element instanceof Instruction instruction ? instruction.sizeInBytes() : 0;
                }
            });
        }
        return faulty;
    }

    private static int indexOf(byte[] bytes, byte[] part) {
        int start = 0;
        while (!Arrays.equals(bytes, start, start + part.length, part, 0, part.length)) {
            start++;
        }
        return start;
    }
}
