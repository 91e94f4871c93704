/** A switch in a loop: a bytecode interpreter running a sum of squares. */
public class StackMachine {
    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, DUP = 5, XOR = 6, JUMP_IF_LESS = 7, HALT = 8;

    static long run(int[] code) {
        long[] stack = new long[8], slots = new long[2];
        int top = 0;
        for (int pc = 0; ; ) {
            switch (code[pc++]) {
                case PUSH -> stack[top++] = code[pc++];
                case LOAD -> stack[top++] = slots[code[pc++]];
                case STORE -> slots[code[pc++]] = stack[--top];
                case ADD -> stack[--top - 1] += stack[top];
                case MULTIPLY -> stack[--top - 1] *= stack[top];
                case XOR -> stack[--top - 1] ^= stack[top];
                case DUP -> stack[top] = stack[top++ - 1];
                case JUMP_IF_LESS -> {
                    top -= 2;
                    pc = stack[top] < stack[top + 1] ? code[pc] : pc + 1;
                }
                default -> {
                    return slots[1];
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int[] code = {
            LOAD, 0, DUP, MULTIPLY, LOAD, 1, ADD, LOAD, 0, XOR, STORE, 1,
            LOAD, 0, PUSH, 1, ADD, DUP, STORE, 0, PUSH, 100_000, JUMP_IF_LESS, 0, HALT
        };
        Bench.run(args, () -> run(code));
    }
}
