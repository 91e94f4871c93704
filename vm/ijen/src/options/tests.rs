use std::fs;

use ijen_tiers::{CompileCommand, Directive};

use super::*;

fn parse_in(variables: &[(&str, &str)], line: &str) -> Result<Settings, OptionError> {
    let mut settings = Settings::default();
    let environment = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
    parse_command_line(&mut settings, line.split(' ').map(Into::into), &environment).map(|()| settings)
}

fn parse(line: &str) -> Settings {
    parse_in(&[], line).unwrap()
}

#[test]
fn everything_after_the_main_class_is_the_programs() {
    let settings = parse("-cp a:b -Xmx1g Main -Xint @file");
    assert_eq!(settings.main, Some(Main::Class("Main".into())));
    assert_eq!(settings.program_arguments, ["-Xint", "@file"]);
    assert_eq!(settings.library.property("java.class.path"), Some("a:b"));
    assert_eq!(settings.library.heap.max, Some(1 << 30));
    assert_eq!(settings.execution.highest_level, 4);
}

#[test]
fn a_jar_is_the_whole_class_path() {
    let settings = parse_in(&[("CLASSPATH", "c")], "-cp a -jar app.jar x").unwrap();
    assert_eq!(settings.library.property("java.class.path"), Some("app.jar"));
    assert_eq!(settings.library.property("sun.java.command"), Some("app.jar x"));
}

#[test]
fn module_options_become_numbered_properties() {
    let library = parse("-p mods --add-opens a/b=c --add-opens=d/e=f --module=app/p.Main").library;
    assert_eq!(library.property("jdk.module.addopens.1"), Some("d/e=f"));
    assert_eq!(library.property("jdk.module.main"), Some("app"));
    assert_eq!(library.arguments, ["--module-path=mods", "--add-opens=a/b=c", "--add-opens=d/e=f"]);
}

#[test]
fn variables_apply_in_javas_order() {
    let variables = [
        ("JAVA_TOOL_OPTIONS", "-Da=tool -Db=tool"),
        ("JDK_JAVA_OPTIONS", "-Db='j d k' -Dc=jdk"),
        ("_JAVA_OPTIONS", "-Dd=last"),
    ];
    let settings = parse_in(&variables, "-Dc=line -Dd=line Main").unwrap();
    let values = ["a", "b", "c", "d"].map(|name| settings.library.property(name).unwrap());
    assert_eq!(values, ["tool", "j d k", "line", "last"]);
    assert!(settings.notes[0].starts_with("NOTE: Picked up JDK_JAVA_OPTIONS: -Db"));
    assert!(parse_in(&[("JDK_JAVA_OPTIONS", "-jar x")], "Main").is_err());
}

#[test]
fn argument_files_have_quotes_comments_and_continuations() {
    let text = b"-a  # comment\r\n\"b c\"d 'it\"s' \"x\\\r\n    y\\t\" e\\f ''\n\"open\nlast";
    assert_eq!(argument_file::split_file(text), ["-a", "b cd", "it\"s", "xy\t", "e\\f", "", "open", "last"]);
}

#[test]
fn an_argument_file_may_hold_the_main_class_and_wildcards() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().display();
    for name in ["b.jar", "a.JAR", "c.txt"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    fs::write(folder.path().join("args"), format!("\u{feff}-cp {root}/*:x\r\nMain one\r\n")).unwrap();
    let settings = parse(&format!("@{root}/args two"));
    assert_eq!(settings.library.property("java.class.path").unwrap(), format!("{root}/a.JAR:{root}/b.jar:x"));
    assert_eq!(settings.program_arguments, ["one", "two"]);
}

#[test]
fn compile_commands_take_both_spellings() {
    let (class, method) = ("a/b/C*".into(), "<init>".into());
    let expected = CompileCommand { class, method, ..CompileCommand::for_all_methods(Directive::Exclude) };
    for text in ["exclude,a.b.C*::<init>", "Exclude,a/b/C*.<init>", "exclude,a/b/C*,<init>"] {
        let commands = parse(&format!("-XX:CompileCommand={text}")).execution.commands;
        assert_eq!(commands, std::slice::from_ref(&expected));
    }
}

#[test]
fn the_nearest_assertion_rule_wins() {
    let assertions = parse("-ea -da:a... -ea:a.b... -da:a.b.C -da:...").library.assertions;
    let enabled = ["x.Y", "a.Y", "a.b.c.Y", "a.b.C", "Top"].map(|class| assertions.enabled(class, false));
    assert_eq!(enabled, [true, false, true, false, false]);
    assert!(!assertions.enabled("java.lang.String", true));
}

#[test]
fn mistakes_get_javas_messages() {
    for (line, message) in [
        ("-foo", "Unrecognized option: -foo"),
        ("-XX:+ForceOsr", "Unrecognized VM option 'ForceOsr'"),
        ("-XX:TieredStopAtLevel=5", "Improperly specified VM option 'TieredStopAtLevel=5'"),
        ("-XX:+TieredStopAtLevel", "Unexpected +/- setting in VM option 'TieredStopAtLevel'"),
        ("-XX:PrintCompilation", "Missing +/- setting for VM option 'PrintCompilation'"),
        ("-Xmx99999999999t", "Invalid maximum heap size: -Xmx99999999999t"),
        ("-Xmxé", "Invalid maximum heap size: -Xmxé"),
        ("-cp", "Error: -cp requires class path specification"),
        ("@missing", "Error: could not open `missing'"),
        ("-javaagent:a.jar", "ijen does not support Java agents: -javaagent:a.jar"),
    ] {
        assert_eq!(parse_in(&[], line).unwrap_err().to_string().lines().next(), Some(message));
    }
    assert!(parse_in(&[], "-XX:+UseG1GC -Xmn8m -XX:+Unknown -XX:+IgnoreUnrecognizedVMOptions").is_ok());
}

#[test]
fn a_booted_vm_takes_only_execution_flags() {
    assert_eq!(parse_execution_flags(&["-XX:TieredStopAtLevel=1", "-Xcomp"]).unwrap().execution.highest_level, 1);
    assert!(parse_execution_flags(&["-Xmx1g"]).is_err());
}

#[test]
fn compile_commands_may_have_descriptors_and_come_from_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("commands");
    let text = "# a comment\r\nquiet\r\n\r\ninline a/B.c (Ljava.lang.String;)V\r\nexclude,a.B::d(I),true\r\n\
        exclude,a.B::e,false\r\nMemLimit,*.*,0\r\nblackhole,a.B::f\r\n";
    fs::write(&file, text).unwrap();
    let settings = parse(&format!("-XX:CompileCommandFile={}", file.display()));
    let command = |directive, method: &str, descriptor: &str| CompileCommand {
        directive,
        class: "a/B".into(),
        method: method.into(),
        descriptor: descriptor.into(),
    };
    let expected = [command(Directive::Inline, "c", "(Ljava/lang/String;)V"), command(Directive::Exclude, "d", "(I)")];
    assert_eq!(settings.execution.commands, expected);
    assert_eq!(settings.warnings, ["Ignoring -XX:CompileCommand=blackhole: ijen does not support this command"]);
}

#[test]
fn numbers_may_be_hexadecimal_and_have_units() {
    assert_eq!(parse("-Xmx0x20m").library.heap.max, Some(32 << 20));
    assert_eq!(parse("-XX:MaxInlineSize=1K").execution.max_inline_size, 1024);
    assert_eq!(parse("-mx1G").library.heap.max, Some(1 << 30));
}

#[test]
fn a_flag_that_is_set_to_what_it_shows_changes_nothing() {
    let state = |settings: &Settings| {
        let library = ijen_jdk::Config { arguments: Vec::new(), ..settings.library.clone() };
        format!("{library:?} {:?} {:?} {:?}", settings.execution, settings.output, settings.logs)
    };
    let defaults = parse("Main");
    let switches = listing::options(&defaults).into_iter().filter_map(|option| match option.value {
        ijen_jdk::OptionValue::Switch(is_on) => Some(format!("-XX:{}{}", if is_on { '+' } else { '-' }, option.name)),
        _ => None,
    });
    for switch in switches.filter(|switch| flag::find(switch).is_some()) {
        assert_eq!(state(&parse(&format!("{switch} Main"))), state(&defaults), "{switch}");
    }
}

#[test]
fn a_missing_feature_gets_one_warning_while_its_flags_ask_for_it() {
    let dumps = "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dumps";
    assert_eq!(parse(dumps).warnings, [format!("Ignoring {dumps}: ijen does not support heap dumps")]);
    let agent = parse("-Dcom.sun.management.jmxremote -Dcom.sun.management.jmxremote.port=9010").warnings;
    assert_eq!(agent, ["Ignoring -Dcom.sun.management.*: ijen does not support the management agent"]);
    assert_eq!(parse("-XX:NativeMemoryTracking=summary -Xcheck:jni -Xlog:gc*,gc+age=trace").warnings.len(), 3);
    let harmless = "-XX:+HeapDumpOnOutOfMemoryError -XX:-HeapDumpOnOutOfMemoryError -XX:NativeMemoryTracking=off \
        -XX:-UsePerfData -XX:+UseCondCardMark -XX:+UseG1GC -Xlog:cds=off -Xlog:all=warning:stderr";
    assert_eq!(parse(harmless).warnings, [""; 0]);
}

#[test]
fn log_selections_name_topics_by_tags_wildcards_and_levels() {
    use ijen_runtime::Topic::{self, *};
    let on_standard_output = |line| {
        let topics = parse(line).logs.outputs[0].topics;
        Topic::ALL.iter().copied().filter(|&topic| topics.contains(topic)).collect::<Vec<_>>()
    };
    assert_eq!(on_standard_output("-Xlog:gc"), [Gc]);
    assert_eq!(on_standard_output("-Xlog:GC*,heap*=off -Xlog:exit+gc=warning"), [Gc, GcInit, GcMetaspace]);
    assert_eq!(on_standard_output("-Xlog:load*,jni+resolve,deoptimization"), [ClassLoad, ModuleLoad, Deoptimization]);
    assert_eq!(on_standard_output("-Xlog:all=trace"), Topic::ALL);
    assert_eq!(on_standard_output("-Xlog -Xlog:disable -Xlog:os*=debug -Xlog:gc:stderr"), [Container]);
    assert_eq!(on_standard_output("-verbose:gc -XX:+PrintGCDetails -Xloggc:a:b"), []);
}

#[test]
fn mistakes_in_a_log_flag_are_named() {
    for (flag, message) in [
        ("gcc", "Invalid tag 'gcc' in log selection."),
        ("gc=loud", "Invalid level 'loud' in log selection."),
        ("gc+gc", "Log selection contains duplicates of tag gc."),
        ("gc::date", "Invalid decorator 'date'."),
        ("gc:pipe=a", "Unsupported log output type: pipe=a"),
        ("gc:#2", "Invalid output index '#2'"),
        ("gc:\"a", "Missing terminating quote in -Xlog option"),
        ("gc:a::filecount=1001", "Invalid option: filecount must be in range [0, 1000]"),
        ("gc:stdout::filesize=1m", "Invalid option 'filesize=1m' for log output."),
    ] {
        let error = parse_in(&[], &format!("-Xlog:{flag}")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("{message}\nInvalid -Xlog option '-Xlog:{flag}'")), "{error}");
    }
}
