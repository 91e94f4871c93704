// A layer may not give a loader a module or a package that it has, nor one that is reserved for the JDK.
// modes: interp
import java.lang.module.*;
import java.util.*;

public class Layers {
    static void define(ClassLoader loader, String name, String... packages) {
        var reference = new ModuleReference(ModuleDescriptor.newModule(name).packages(Set.of(packages)).build(), null) {
            @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        var finder = new ModuleFinder() {
            @Override public Optional<ModuleReference> find(String wanted) { return wanted.equals(name) ? Optional.of(reference) : Optional.empty(); }
            @Override public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
        try {
            ModuleLayer.boot().defineModules(ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of(name)), _ -> loader);
            System.out.println("defined " + name);
        } catch (LayerInstantiationException e) {
            System.out.println(e.getMessage().replaceAll("@\\p{XDigit}+", "@"));
        }
    }

    static class Owner extends ClassLoader {
        Owner() {
            byte[] bytes = java.lang.classfile.ClassFile.of().build(java.lang.constant.ClassDesc.of("loose.Part"), c -> { });
            defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) {
        var loader = new Owner();
        define(loader, "empty");
        define(loader, "empty");
        define(loader, "first", "shared.code");
        define(loader, "second", "shared.code");
        define(loader, "first", "other");
        define(loader, "third", "loose");
        define(loader, "java.base");
        define(loader, "fourth", "java");
        define(loader, "fifth", "java.extra");
        define(loader, "sixth", "javax.extra");
        define(new Owner(), "empty", "shared.code");
    }
}
