// Each way in which linking fails has HotSpot's error and HotSpot's text.
// modes: interp tier4
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.constant.*;
import java.lang.constant.DirectMethodHandleDesc.Kind;
import java.lang.reflect.InvocationTargetException;
import java.util.function.Consumer;

public class Errors extends ClassLoader {
    interface Step { void take() throws Exception; }

    static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, ABSTRACT = ACC_PUBLIC | ACC_ABSTRACT;
    static final ClassDesc TOKEN = named("p.Token");
    static final MethodTypeDesc TAKE = MethodTypeDesc.of(CD_void, TOKEN);

    Errors(String name, ClassLoader parent) { super(name, parent); }

    static ClassDesc named(String name) { return ClassDesc.of(name); }

    Class<?> add(String name, Consumer<ClassBuilder> body) {
        byte[] bytes = ClassFile.of(StackMapsOption.DROP_STACK_MAPS).build(named(name), c -> body.accept(c.withFlags(ACC_PUBLIC | ACC_SUPER)));
        return defineClass(name, bytes, 0, bytes.length);
    }

    /** A class with a constructor. */
    Class<?> add(String name, String parent, Consumer<ClassBuilder> body) {
        return add(name, c -> body.accept(c.withSuperclass(named(parent)).withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
                code -> code.aload(0).invokespecial(named(parent), INIT_NAME, MTD_void).return_())));
    }

    void run(String name, String parent, Consumer<ClassBuilder> body, Consumer<CodeBuilder> go) throws Exception {
        Class<?> type = add(name, parent, c -> body.accept(c.withMethodBody("go", MTD_void, ACC_PUBLIC, go.andThen(CodeBuilder::return_))));
        type.getDeclaredMethod("go").invoke(type.getConstructor().newInstance());
    }

    void run(String name, Consumer<CodeBuilder> go) throws Exception {
        run(name, "java.lang.Object", c -> { }, go);
    }

    static void show(Step step) {
        try {
            step.take();
            System.out.println("linked");
        } catch (Throwable t) {
            System.out.println((t instanceof InvocationTargetException ? t.getCause() : t).toString().replaceAll("@\\p{XDigit}+", "@"));
        }
    }

    static void definitions() {
        Errors l = new Errors("one", null), child = new Errors("two", l);
        show(() -> l.add("Ring", c -> c.withSuperclass(named("Ring"))));
        show(() -> l.add("Loop", c -> c.withFlags(INTERFACE).withInterfaceSymbols(named("Loop"))));
        l.add("p.Vault", c -> c.withField("key", CD_int, ACC_PRIVATE | ACC_STATIC).with(PermittedSubclassesAttribute.ofSymbols(named("Heir"))));
        show(() -> l.add("p.Vault", c -> { }));
        show(() -> l.add("p.Stranger", c -> c.withSuperclass(named("p.Vault"))));
        show(() -> l.add("Heir", c -> c.withFlags(0).withSuperclass(named("p.Vault"))));
        show(() -> child.add("Heir", c -> c.withSuperclass(named("p.Vault"))));
        for (String[] claim : new String[][] {{"p.Guest", "p.Vault"}, {"q.Guest", "p.Vault"}, {"p.Orphan", "p.Gone"}}) {
            show(() -> l.run(claim[0], "java.lang.Object", c -> c.with(NestHostAttribute.of(named(claim[1]))),
                    code -> code.getstatic(named("p.Vault"), "key", CD_int).pop()));
        }
    }

    static void selection() {
        Errors l = new Errors("one", null);
        l.add("Plan", "java.lang.Object", c -> c.withMethodBody("work", MTD_void, ACC_PUBLIC, CodeBuilder::return_)
                .withMethodBody("still", MTD_void, ACC_PUBLIC | ACC_STATIC, CodeBuilder::return_));
        l.add("Half", "Plan", c -> c.withFlags(ABSTRACT).withMethod("work", MTD_void, ABSTRACT, m -> { }));
        l.add("Duty", c -> c.withFlags(INTERFACE).withMethod("serve", MTD_void, ABSTRACT, m -> { }));
        l.add("Habit", c -> c.withFlags(INTERFACE).withMethodBody("rest", MTD_void, ACC_PUBLIC, CodeBuilder::return_));
        l.add("Whim", c -> c.withFlags(INTERFACE).withMethodBody("rest", MTD_void, ACC_PUBLIC, CodeBuilder::return_));
        l.add("Custom", c -> c.withFlags(INTERFACE).withInterfaceSymbols(named("Habit")));
        l.add("Bare", c -> { });
        show(() -> l.run("A", "Half", c -> { }, code -> code.aload(0).invokevirtual(named("Plan"), "work", MTD_void)));
        show(() -> l.run("B", "Half", c -> { }, code -> code.aload(0).invokevirtual(named("Half"), "work", MTD_void)));
        show(() -> l.run("C", "Half", c -> { }, code -> code.aload(0).invokespecial(named("Plan"), "work", MTD_void)));
        show(() -> l.run("D", "Half", c -> { }, code -> code.aload(0).invokespecial(named("Plan"), "still", MTD_void)));
        Consumer<CodeBuilder> serve = code -> code.aload(0).invokeinterface(named("Duty"), "serve", MTD_void);
        show(() -> l.run("E", "Plan", c -> c.withInterfaceSymbols(named("Duty")), serve));
        show(() -> l.run("F", "Plan", c -> c.withInterfaceSymbols(named("Duty"), named("Habit")), serve));
        show(() -> l.run("G", "Plan", c -> c.withInterfaceSymbols(named("Duty")).withMethodBody("serve", MTD_void, 0, CodeBuilder::return_), serve));
        show(() -> l.run("H", "Plan", c -> c.withInterfaceSymbols(named("Custom"), named("Whim")),
                code -> code.aload(0).invokeinterface(named("Whim"), "rest", MTD_void)));
        show(() -> l.run("I", code -> code.new_(named("Bare")).invokespecial(named("Bare"), INIT_NAME, MTD_void)));
    }

    static void constraints() {
        Errors outer = new Errors("outer", null), inner = new Errors("inner", outer);
        outer.add("p.Token", c -> { });
        inner.add("p.Token", c -> { });
        outer.add("p.Base", "java.lang.Object", c -> c.withField("token", TOKEN, ACC_PUBLIC | ACC_STATIC).withMethodBody("take", TAKE, ACC_PUBLIC, CodeBuilder::return_));
        Consumer<ClassBuilder> taker = c -> c.withFlags(INTERFACE).withMethodBody("take", TAKE, ACC_PUBLIC, CodeBuilder::return_);
        outer.add("p.Left", taker);
        inner.add("p.Right", taker);
        show(() -> inner.run("p.A", code -> code.getstatic(named("p.Base"), "token", TOKEN).pop()));
        show(() -> inner.run("p.B", code -> code.aconst_null().aconst_null().invokevirtual(named("p.Base"), "take", TAKE)));
        show(() -> inner.run("p.C", code -> code.aconst_null().aconst_null().invokeinterface(named("p.Left"), "take", TAKE)));
        Consumer<ClassBuilder> takes = c -> c.withMethodBody("take", TAKE, ACC_PUBLIC, CodeBuilder::return_);
        show(() -> inner.run("p.D", "p.Base", takes, code -> { }));
        show(() -> inner.run("p.E", "java.lang.Object", takes.andThen(c -> c.withInterfaceSymbols(named("p.Left"))), code -> { }));
        // No method is selected, so no constraint applies.
        show(() -> inner.run("p.F", "java.lang.Object", c -> c.withInterfaceSymbols(named("p.Right"), named("p.Left")),
                code -> code.aload(0).aconst_null().invokeinterface(named("p.Right"), "take", TAKE)));

        Errors late = new Errors("late", outer);
        show(() -> late.run("p.G", code -> code.getstatic(named("p.Base"), "token", TOKEN).pop()));
        show(() -> late.add("p.Token", c -> c.withFlags(INTERFACE)));
    }

    static void handles() {
        Errors l = new Errors("one", null);
        MethodTypeDesc gone = MethodTypeDesc.of(CD_void, named("Gone"));
        l.add("Safe", c -> c.withMethodBody("hidden", gone, ACC_PRIVATE | ACC_STATIC, CodeBuilder::return_)
                .withMethodBody("open", gone, ACC_PUBLIC | ACC_STATIC, CodeBuilder::return_));
        for (String name : new String[] {"missing", "hidden", "open"}) {
            show(() -> l.run("Uses_" + name, code -> code.ldc(MethodHandleDesc.ofMethod(Kind.STATIC, named("Safe"), name, gone)).pop()));
        }
        show(() -> l.run("A", code -> code.ldc(MethodHandleDesc.ofField(Kind.STATIC_GETTER, named("Safe"), "missing", named("Gone"))).pop()));
        show(() -> l.run("B", code -> code.ldc(MethodHandleDesc.ofMethod(Kind.INTERFACE_STATIC, named("Safe"), "open", gone)).pop()));
    }

    /** A public method is overridden past a package-private one only from Java 7 on. */
    static void overrides(int version) {
        Errors l = new Errors("one", null);
        Consumer<CodeBuilder> fail = code -> code.aconst_null().athrow();
        l.add("p.Top", "java.lang.Object", c -> c.withMethodBody("work", MTD_void, ACC_PUBLIC, fail));
        l.add("p.Middle", "p.Top", c -> c.withMethodBody("work", MTD_void, 0, CodeBuilder::return_));
        show(() -> l.run("q.Bottom", "p.Middle", c -> c.withVersion(version, 0).withMethodBody("work", MTD_void, ACC_PUBLIC, fail),
                code -> code.aload(0).invokevirtual(named("p.Top"), "work", MTD_void)));
    }

    public static Object refuse(java.lang.invoke.MethodHandles.Lookup lookup, String name, Class<?> type) {
        throw new LinkageError();
    }

    /** An error without a message is thrown again with the name of its constant. */
    static void repeats() {
        var constant = DynamicConstantDesc.ofNamed(ofConstantBootstrap(named("Errors"), "refuse", CD_Object), "riddle", CD_Object);
        Class<?> type = new Errors("one", Errors.class.getClassLoader())
                .add("Twice", c -> c.withMethodBody("go", MTD_void, ACC_PUBLIC | ACC_STATIC, code -> code.ldc(constant).return_()));
        for (int round = 0; round < 2; round++) show(() -> type.getMethod("go").invoke(null));
    }

    public static void main(String[] args) {
        overrides(50);
        overrides(51);
        repeats();
        definitions();
        selection();
        constraints();
        handles();
    }
}
