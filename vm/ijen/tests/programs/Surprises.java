import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntUnaryOperator;

/** Methods that behave well until they are optimized, and then break a speculation again and again. */
public class Surprises {
    static class Rare {
        static int value = 3;
    }

    static final int[] NUMBERS = new int[32];
    static final Object[] KINDS = {"", 1, 2L, 3.0, 'c', new int[0], new Object()};
    static final RuntimeException FAILURE = new RuntimeException();

    static class Patterns {
        static int nullCheck(int odd) {
            int[] array = NUMBERS;
            return new int[][] {array, null}[odd & 1].length;
        }

        static int bounds(int odd) {
            return NUMBERS[odd * 100];
        }

        static int division(int odd) {
            return 100 / (1 - odd % 2);
        }

        static int size(int odd) {
            return new int[1 - odd * 2].length;
        }

        static int cast(int odd) {
            return ((String) KINDS[odd]).length();
        }

        static int store(int odd) {
            Object[] strings = new String[1];
            strings[0] = KINDS[odd];
            return strings.length;
        }

        static int receiver(int odd) {
            return KINDS[odd].equals(KINDS[0]) ? 1 : 0;
        }

        static int branches(int odd) {
            return switch (odd) {
                case 0 -> 1;
                case 1 -> Rare.value;
                case 2 -> 5;
                default -> odd > 4 ? 7 : 9;
            };
        }

        static int thrown(int odd) {
            try {
                return Surprises.fail(odd);
            } catch (RuntimeException e) {
                return -1;
            }
        }

        static int intrinsic(int odd) {
            return Math.addExact(Integer.MAX_VALUE, odd);
        }

        static int range(int odd) {
            int sum = 0;
            for (int i = 0; i < NUMBERS.length + odd; i++) sum += NUMBERS[i];
            return sum;
        }

        static int invariant(int odd) {
            int[] array = new int[][] {NUMBERS, null}[odd & 1];
            int sum = 0;
            for (int i = 0; i < 20; i++) sum += array.length;
            return sum;
        }
    }

    /** A method whose handler names a class that it may not access, so that no compilation can know what it catches. */
    static IntUnaryOperator hopeless() throws Exception {
        MethodTypeDesc type = MethodTypeDesc.of(CD_int, CD_int);
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Hopeless"), members -> members.withMethodBody(
                "call", type, ClassFile.ACC_STATIC, code -> code.trying(
                        body -> body.iload(0).invokestatic(ClassDesc.of("Surprises"), "fail", type).ireturn(),
                        catches -> catches.catching(
                                ClassDesc.of("sun.nio.fs.UnixException"), handler -> handler.iconst_0().ireturn()))));
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        var call = lookup.findStatic(lookup.defineClass(bytes), "call", MethodType.methodType(int.class, int.class));
        return MethodHandleProxies.asInterfaceInstance(IntUnaryOperator.class, call);
    }

    static int fail(int odd) {
        if (odd != 0) throw FAILURE;
        return 0;
    }

    static long run(IntUnaryOperator[] patterns, int calls, boolean surprises) {
        long sum = 0;
        for (IntUnaryOperator pattern : patterns) {
            for (int i = 0; i < calls; i++) {
                try {
                    sum += pattern.applyAsInt(surprises && i % 10 == 0 ? i / 10 % KINDS.length : 0);
                } catch (RuntimeException | LinkageError e) {
                    sum += e.getClass().getName().length();
                }
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        IntUnaryOperator[] patterns = args.length > 0 ? new IntUnaryOperator[] {hopeless()} : new IntUnaryOperator[] {
            Patterns::nullCheck, Patterns::bounds, Patterns::division, Patterns::size, Patterns::cast, Patterns::store,
            Patterns::receiver, Patterns::branches, Patterns::thrown, Patterns::intrinsic, Patterns::range,
            Patterns::invariant
        };
        System.out.println(run(patterns, 1000, false) + run(patterns, 20_000, true));
        System.out.println("settled");
        System.out.println(run(patterns, 20_000, true));
    }
}
