// Of two commands about inlining one method, the later one stands.
// modes: tier4
// ijen-flags: -XX:CompileCommand=dontinline,LastCommand::* -XX:CompileCommand=inline,LastCommand::wanted
// CHECK-RUN: tier4 -XX:+PrintInlining
// CHECK: LastCommand::wanted .*force inline by CompileCommand
// CHECK: LastCommand::unwanted .*disallowed by CompileCommand
public class LastCommand {
    static int wanted() { return 1; }

    static int unwanted() { return 2; }

    public static void main(String[] args) {
        System.out.println(wanted() + unwanted());
    }
}
