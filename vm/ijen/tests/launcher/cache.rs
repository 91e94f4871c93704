//! The start-up cache is used, and whatever happens to it or to the program's classes, it changes no result.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use crate::support::{ijen, succeed, summary, tool};

const MAIN: &str = r#"
import java.util.function.*;
public class Main {
    record Pair(int left, String right) {}
    static Base widen(Part part) { return part; }
    public static void main(String[] args) {
        Derived derived = new Derived();
        IntSupplier size = derived::size;
        Function<Integer, Pair> pair = n -> new Pair(n, derived.name() + derived.own);
        System.out.println(pair.apply(size.getAsInt()) + " " + widen(new Part()).name());
        System.out.println(String.class.getModule().getDescriptor().exports().size());
        System.out.println(ModuleLayer.boot().configuration().findModule("java.sql").get().reads().size());
        if (args.length > 0) System.out.println(new Object().hashCode() + " " + args[0].length());
    }
}
class Derived extends Base { int own = 7; public int size() { return own; } }
"#;
const BASE: &str = r#"class Base { String name() { return "one"; } }"#;
const PART: &str = "class Part extends Base {}";

/// A program in a jar, and a cache folder of its own.
struct Project(TempDir);

impl Project {
    fn new(sources: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.build(sources);
        project
    }

    fn usual() -> Project {
        Project::new(&[("Main.java", MAIN), ("Base.java", BASE), ("Part.java", PART)])
    }

    /// Compiles only these files, and rewrites the jar in place with the date that it had.
    fn build(&self, sources: &[(&str, &str)]) {
        sources.iter().for_each(|(name, text)| fs::write(self.path(name), text).unwrap());
        let names = sources.iter().map(|(name, _)| name);
        succeed(tool("javac").current_dir(&self.0).args(["-d", "classes"]).args(names));
        succeed(tool("jar").current_dir(&self.0).args(["c0fe", "new.jar", "Main", "-C", "classes", "."]));
        fs::copy(self.path("new.jar"), self.path("app.jar")).unwrap();
        let date = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
        File::open(self.path("app.jar")).unwrap().set_modified(date).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, mut vm: Command, flags: &[&str]) -> Command {
        vm.current_dir(&self.0).env("XDG_CACHE_HOME", self.path("caches")).args(flags).args(["-jar", "app.jar"]);
        vm
    }

    fn run(&self, flags: &[&str], arguments: &[&str]) -> (Option<i32>, String, String) {
        summary(self.command(ijen(), flags).args(arguments).output().unwrap())
    }

    /// Twice, since the first run may change the cache.
    #[track_caller]
    fn agrees_with_java(&self) -> Option<i32> {
        let expected = summary(self.command(tool("java"), &[]).output().unwrap());
        for _ in 0..2 {
            let (status, out, err) = self.run(&[], &[]);
            assert_eq!((status, &out), (expected.0, &expected.1), "{err}");
            assert_eq!(err.lines().take(2).collect::<Vec<_>>(), expected.2.lines().take(2).collect::<Vec<_>>());
        }
        expected.0
    }

    /// The boot file, then the application's.
    fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path("caches/ijen")).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        files.sort_by_cached_key(|file| fs::metadata(file).map_or(0, |metadata| metadata.len()));
        files
    }

    fn is_warm(&self) -> bool {
        let log = self.run(&["-verbose:class"], &[]).1;
        let is_cached =
            |class| log.lines().any(|line| line.contains(class) && line.ends_with("source: start-up cache"));
        ["Main$$Lambda", "LambdaForm$DMH", "LambdaForm$MH"].into_iter().all(is_cached)
            && !log.contains("DirectCodeBuilder")
    }
}

#[test]
fn a_repeated_run_is_served_from_the_cache_and_prints_the_same() {
    let project = Project::usual();
    let without = project.run(&["-Xshare:off"], &["hashes"]);
    project.run(&["-Xbatch"], &[]);
    assert!(!project.path("caches").exists());
    assert_eq!([(); 2].map(|()| project.run(&[], &["hashes"])), [without.clone(), without]);
    assert!(project.is_warm());
    let built_modules = |flag| project.run(&[flag, "-verbose:class"], &[]).1.contains("module.Builder ");
    assert_eq!(["-Xshare:auto", "-Xshare:off"].map(built_modules), [false, true]);

    let fewer_modules = project.run(&["--limit-modules", "java.base"], &[]);
    assert!(fewer_modules.2.contains("NoSuchElementException"), "{fewer_modules:?}");
}

#[test]
fn cached_forms_serve_handles_of_the_same_shape_and_no_others() {
    const HANDLES: &str = r#"
        import static java.lang.invoke.MethodHandles.*;
        import static java.lang.invoke.MethodType.methodType;
        import java.lang.invoke.*;
        public class Main {
            record Box(Object content, long weight) {}
            public static void main(String[] args) throws Throwable {
                int n = args.length;
                Class<?> type = new Class<?>[] {String.class, CharSequence.class, Object.class}[n];
                MethodHandle text = lookup().findVirtual(Object.class, "toString", methodType(String.class));
                MethodHandle join = lookup().findVirtual(String.class, "concat", methodType(String.class, String.class));
                MethodHandle pick = lookup().findStatic(Math.class, n == 1 ? "min" : "max", methodType(int.class, int.class, int.class));
                MethodHandle list = lookup().findStatic(java.util.List.class, "of", methodType(java.util.List.class, Object[].class));
                MethodHandle both = filterArguments(join, 0, text, text).asType(methodType(Object.class, type, Object.class));
                MethodHandle[] handles = {
                    both,
                    permuteArguments(join, join.type(), n % 2, n / 2),
                    dropArguments(insertArguments(both, n % 2, "bound" + n), n / 2, Object.class),
                    list.asCollector(Object[].class, 2 + n).asSpreader(Object[].class, n).asCollector(Object[].class, n),
                    catchException(both, n == 0 ? ClassCastException.class : Error.class, empty(both.type().insertParameterTypes(0, Throwable.class))),
                    dropArguments(insertArguments(pick, 0, n, 1), 0, type, type),
                    dropArguments(constant(type, "constant" + n), 0, Object.class, type),
                    foldArguments(dropArguments(join, 1 + n % 2, Object.class), text.asType(methodType(String.class, n % 2 == 0 ? Object.class : String.class))),
                };
                for (MethodHandle handle : handles) {
                    for (Object first : new Object[] {"a", new StringBuilder("b"), new Box(n, 1)}) {
                        Object result = null;
                        // Enough for the library to give the handle a form of its own.
                        for (int i = 0; i < 200; i++) {
                            try { result = handle.invoke(first, "z"); } catch (RuntimeException e) { result = e.getClass(); }
                        }
                        System.out.println(n == 0 ? "none " + result + n : n == 1 ? result + " one " + 1L * n : "two " + result + n);
                    }
                }
            }
        }"#;
    let project = Project::new(&[("Main.java", HANDLES)]);
    let variants: [&[&str]; 3] = [&[], &["one"], &["one", "two"]];
    let expected =
        variants.map(|arguments| summary(project.command(tool("java"), &[]).args(arguments).output().unwrap()));
    assert!(expected.iter().all(|outcome| outcome.0 == Some(0)), "{expected:?}");
    for _ in 0..2 {
        assert_eq!(variants.map(|arguments| project.run(&[], arguments)), expected);
    }
    let log = project.run(&["-verbose:class"], &[]).1;
    assert!(log.lines().filter(|line| line.contains("LambdaForm$MH") && line.ends_with("start-up cache")).count() > 20);
    for contents in project.files().iter().map(|file| fs::read(file).unwrap()) {
        assert!(!contents.windows(6).any(|window| window == b"bound1"));
    }
}

#[test]
fn nothing_of_the_environment_or_the_arguments_is_kept() {
    let project = Project::usual();
    succeed(project.command(ijen(), &["-Dkey=hush-property"]).arg("hush-argument").env("KEY", "hush-variable"));
    let folder = project.0.path().file_name().unwrap().as_encoded_bytes();
    assert_eq!(project.files().len(), 2);
    for contents in project.files().iter().map(|file| fs::read(file).unwrap()) {
        for secret in [b"hush-", folder] {
            assert!(!contents.windows(secret.len()).any(|window| window == secret));
        }
    }
}

#[test]
fn a_damaged_or_swapped_cache_is_rebuilt() {
    let project = Project::usual();
    let expected = project.run(&[], &[]);
    assert_eq!(expected.0, Some(0), "{expected:?}");
    let damages: [fn(&mut [Vec<u8>]); 5] = [
        |files| files.iter_mut().for_each(|bytes| bytes.truncate(bytes.len() / 2)),
        |files| files.iter_mut().for_each(Vec::clear),
        |files| files.iter_mut().for_each(|bytes| bytes.iter_mut().skip(4096).step_by(999).for_each(|byte| *byte ^= 1)),
        |files| files[1][100_000..200_000].fill(0),
        |files| files.swap(0, 1),
    ];
    for damage in damages {
        let paths = project.files();
        let mut contents: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        damage(&mut contents);
        paths.iter().zip(contents).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        assert_eq!(project.run(&[], &[]), expected);
        assert!(project.is_warm());
    }
}

#[test]
fn an_unwritable_cache_is_skipped() {
    let project = Project::usual();
    // Unlike permissions, these stop the superuser too.
    fs::write(project.path("caches"), "not a folder").unwrap();
    assert_eq!(project.agrees_with_java(), Some(0));
    fs::remove_file(project.path("caches")).unwrap();
    let expected = project.run(&[], &[]);
    for file in project.files() {
        fs::remove_file(&file).unwrap();
        fs::create_dir(&file).unwrap();
    }
    assert_eq!(project.run(&[], &[]), expected);
    assert_eq!(project.files().len(), 2, "a temporary file is left");
}

#[test]
fn runs_race_each_other_and_a_vandal() {
    let (project, is_over) = (Project::usual(), AtomicBool::new(false));
    let expected = project.run(&["-Xshare:off"], &[]);
    let start = || project.command(ijen(), &[]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let round = || [(); 4].map(|()| start()).map(|run| summary(run.wait_with_output().unwrap()));
    let mut outcomes = vec![round()];
    assert!(project.is_warm());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(30));
                let _ = project.files().pop().map(|file| File::options().write(true).open(file)?.set_len(1 << 20));
            }
        });
        outcomes.extend([round(), round()]);
        is_over.store(true, Ordering::Relaxed);
    });
    assert!(outcomes.iter().flatten().all(|outcome| *outcome == expected), "{outcomes:?}");
}

#[test]
fn an_edited_jar_is_noticed_whatever_its_size_and_date() {
    let project = Project::usual();
    assert_eq!(project.agrees_with_java(), Some(0));
    let stamp = || fs::metadata(project.path("app.jar")).map(|jar| (jar.len(), jar.modified().unwrap())).unwrap();
    let before = stamp();
    project.build(&[("Base.java", &BASE.replace("one", "two"))]);
    assert_eq!(stamp(), before);
    assert!(project.run(&[], &[]).1.contains("two"));

    // `Derived` is unchanged, but its field and its vtable slots move.
    let grown = r#"class Base { long a = -1; int b = -1; void first() {} String name() { return "" + a + b; } }"#;
    project.build(&[("Base.java", grown)]);
    assert_eq!(project.agrees_with_java(), Some(0));

    // `Main` is unchanged, but no longer passes verification.
    project.build(&[("Part.java", "class Part {}")]);
    assert!(project.run(&[], &[]).2.contains("VerifyError"));
    project.build(&[("Part.java", PART)]);
    assert_eq!(project.agrees_with_java(), Some(0));
}

#[test]
fn a_saved_profile_is_used_and_may_be_wrong() {
    const SHAPES: &str = "
        public class Main {
            interface Shape { int area(); }
            record Square(int side) implements Shape { public int area() { return side * side; } }
            record Line(int length) implements Shape { public int area() { return -length; } }
            static int measure(Shape shape, int n) { return n < 0 ? shape.area() : shape.area() + n % 3; }
            public static void main(String[] args) {
                long sum = 0;
                int sign = args.length == 0 ? 1 : -1;
                for (int n = 0; n < 30_000_000; n++) sum += measure(sign > 0 ? new Square(n & 7) : new Line(n), sign * n);
                System.out.println(sum);
            }
        }";
    let project = Project::new(&[("Main.java", SHAPES)]);
    let is_profiled = || {
        let is_level_3 = |line: &str| line.contains("Main::measure") && line.split_whitespace().nth(2) == Some("3");
        project.run(&["-XX:+PrintCompilation"], &[]).1.lines().any(is_level_3)
    };
    assert_eq!([is_profiled(), is_profiled()], [true, false]);
    let expected = summary(project.command(tool("java"), &[]).arg("lines").output().unwrap());
    assert_eq!(project.run(&[], &["lines"]), expected);
}
