import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;

/** Calls methods with more kinds of signatures than 16 bits can number. */
public class Shapes {
    static final ClassDesc[] TYPES = {CD_int, CD_long, CD_float, CD_double};
    static final int PARAMETERS = 8, PER_CLASS = 512, COUNT = 68 * 1024;

    static MethodTypeDesc signature(int number) {
        ClassDesc[] parameters = new ClassDesc[PARAMETERS];
        for (int i = 0; i < PARAMETERS; i++) parameters[i] = TYPES[number >> 2 * i + 2 & 3];
        return MethodTypeDesc.of(TYPES[number & 3], parameters);
    }

    static CodeBuilder convert(CodeBuilder code, ClassDesc from, ClassDesc to) {
        return from == to ? code : code.conversion(TypeKind.from(from), TypeKind.from(to));
    }

    /** Each method returns one of its arguments, and `sum` adds them up. */
    static byte[] makeClass(int first) {
        ClassDesc self = ClassDesc.of("Shapes" + first);
        return ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(self, members -> {
            members.withMethodBody("sum", MethodTypeDesc.of(CD_long), ClassFile.ACC_STATIC, sum -> {
                sum.lconst_0();
                for (int number = first; number < first + PER_CLASS; number++) {
                    MethodTypeDesc type = signature(number);
                    int chosen = number % 7;
                    members.withMethodBody("pick", type, ClassFile.ACC_STATIC, pick -> {
                        pick.loadLocal(TypeKind.from(type.parameterType(chosen)), pick.parameterSlot(chosen));
                        convert(pick, type.parameterType(chosen), type.returnType()).return_(TypeKind.from(type.returnType()));
                    });
                    for (int i = 0; i < PARAMETERS; i++) convert(sum.bipush(i + 1), CD_int, type.parameterType(i));
                    convert(sum.invokestatic(self, "pick", type), type.returnType(), CD_long).ladd();
                }
                sum.lreturn();
            });
        });
    }

    public static void main(String[] args) throws Exception {
        long total = 0;
        for (int first = 0; first < COUNT; first += PER_CLASS) {
            var sum = MethodHandles.lookup().defineClass(makeClass(first)).getDeclaredMethod("sum");
            total = 31 * total + (long) sum.invoke(null) + (long) sum.invoke(null);
        }
        System.out.println(total);
    }
}
