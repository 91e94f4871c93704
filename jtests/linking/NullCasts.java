// A cast or a type test resolves its class only for an object, however hot it gets on nulls.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.util.function.*;

public class NullCasts extends ClassLoader {
    int requests;

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        requests++;
        throw new ClassNotFoundException(name);
    }

    static void probe(ClassDesc tested) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("User"), user -> user.withFlags(ClassFile.ACC_PUBLIC)
                .withInterfaceSymbols(ClassDesc.of("java.util.function.Function"), ClassDesc.of("java.util.function.ToIntFunction"))
                .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("apply", MethodTypeDesc.of(CD_Object, CD_Object), ClassFile.ACC_PUBLIC,
                        code -> code.aload(1).checkcast(tested).areturn())
                .withMethodBody("applyAsInt", MethodTypeDesc.of(CD_int, CD_Object), ClassFile.ACC_PUBLIC,
                        code -> code.loadConstant(40L).aload(1).instanceOf(tested).i2l().ladd().l2i().ireturn()));
        NullCasts loader = new NullCasts();
        Object user = loader.defineClass("User", bytes, 0, bytes.length).getConstructor().newInstance();
        @SuppressWarnings("unchecked") var cast = (Function<Object, Object>) user;
        @SuppressWarnings("unchecked") var test = (ToIntFunction<Object>) user;
        for (Object operand : new Object[] {null, "text", null}) {
            long sum = 0;
            String outcome = "";
            for (int i = 0; i < (operand == null ? 3000 : 2); i++) {
                try {
                    sum += test.applyAsInt(operand);
                    outcome = String.valueOf(cast.apply(operand));
                } catch (LinkageError e) {
                    outcome = e.getClass().getName();
                }
            }
            System.out.println(tested.displayName() + ": " + sum + ", " + outcome + ", " + loader.requests + " requests");
        }
    }

    public static void main(String[] args) throws Exception {
        probe(ClassDesc.of("Gone"));
        probe(ClassDesc.of("Gone").arrayType());
        probe(ClassDesc.of("java.lang.AbstractStringBuilder"));
        probe(ClassDesc.of("java.lang.CharSequence"));
    }
}
