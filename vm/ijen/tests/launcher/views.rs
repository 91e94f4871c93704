//! The ways to watch the JIT, and `ijen javap`.

use std::fs;

use ijen::Event;

use crate::support::{FOLDER, ijen, output, summary, tool};

/// A line without what changes from run to run or with tuning: a leading time, and numbers of several digits.
fn steady(line: &str) -> String {
    let is_time = |word: &&str| line.contains(" bytes)") && word.bytes().all(|byte| byte.is_ascii_digit());
    let mut words = line.split_whitespace().peekable();
    words.next_if(is_time);
    let blur = |word: &str| word.bytes().filter(u8::is_ascii_digit).count() > 1 && word != line;
    words.map(|word| if blur(word) { "#" } else { word }).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_guide_shows_real_output() {
    let examples: Vec<&str> =
        include_str!("../../../../docs/watching-the-jit.md").split("```console\n$ ijen ").skip(1).collect();
    assert_eq!(examples.len(), 4);
    for example in examples {
        let (command, shown) = example.split_once("```").unwrap().0.split_once('\n').unwrap();
        let printed = output(command);
        let mut lines = printed.lines().filter(|line| !line.is_empty()).map(steady);
        let mut may_skip = false;
        for line in shown.lines() {
            let is_there = line == "..."
                || lines.by_ref().take(if may_skip { usize::MAX } else { 1 }).any(|it| it == steady(line));
            assert!(is_there, "{command} did not print\n{line}\nbut\n{printed}");
            may_skip = line == "...";
        }
    }
}

#[test]
fn the_log_the_timeline_and_the_graphs_tell_of_a_deoptimization() {
    let files = "-XX:+LogCompilation -XX:LogFile=log.xml -XX:TimelineFile=timeline.html -XX:GraphFolder=graphs";
    assert_eq!(output(&format!("-Xbatch {files} -XX:CompileCommand=print,Watch::size Watch size")), "200000\n");
    let log = fs::read_to_string(FOLDER.join("log.xml")).unwrap();
    for tag in ["task_queued", "nmethod", "uncommon_trap", "make_not_entrant", "task"] {
        let is_it =
            |line: &str| line.starts_with(&format!("<{tag} ")) && line.contains("level='4' method='Watch size (");
        assert!(log.lines().any(is_it), "{tag}");
    }
    let mut open = Vec::new();
    for tag in log
        .lines()
        .skip(1)
        .filter_map(|line| line.strip_prefix('<')?.strip_suffix('>'))
        .filter(|tag| !tag.ends_with('/'))
    {
        match tag.strip_prefix('/') {
            Some(name) => assert_eq!(open.pop(), Some(name)),
            None => open.extend(tag.split(' ').next()),
        }
    }
    assert!(open.is_empty() && log.contains("<inline_success reason='accessor'/>") && !log.contains("<init>"));
    let timeline = fs::read_to_string(FOLDER.join("timeline.html")).unwrap();
    assert!(
        timeline.contains("<b>deoptimized: type-profile</b> in Watch::size(List) @ 1")
            && timeline.contains("OSR entry, first")
    );
    let graph = fs::read_to_string(FOLDER.join("graphs").read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    assert!(graph.starts_with("digraph {") && graph.contains("b0 [label=\"b0 "), "{graph}");
}

#[test]
fn an_event_tells_of_a_deoptimization_that_rebuilds_an_object() {
    let rebuilds = |flags: &[&str]| {
        let mut run = ijen();
        run.args(["-Xbatch", "-XX:CompileOnly=Watch::width", "-XX:+PrintEvents"]).args(flags).args(["Watch", "width"]);
        let events = Event::read_all(&summary(run.output().unwrap()).2);
        events.iter().filter(|event| matches!(event, Event::Rebuild { method } if method == "Watch.width(II)I")).count()
    };
    assert_eq!(rebuilds(&[]), 1);
    assert_eq!(rebuilds(&["-XX:DisablePass=escape-analysis"]), 0);
}

#[test]
fn the_timeline_names_its_program_counts_deoptimizations_and_keeps_every_method() {
    output("-Xbatch -XX:TimelineFile=size.html Watch size");
    let timeline = fs::read_to_string(FOLDER.join("size.html")).unwrap();
    assert!(timeline.contains("<title>Watch · ") && timeline.contains("<h1>Watch: "));
    let row = "<span></span><span>Watch</span><span>::size</span><span>(List)</span> <b title=deoptimizations>1</b>";
    assert!(timeline.contains(row) && timeline.contains("<span>java.util.</span><span>ArrayList</span>"));

    let methods: String = (0..2100).map(|index| format!("static void m{index}() {{ count++; }}\n")).collect();
    let calls: String = (0..2100).map(|index| format!("m{index}();\n")).collect();
    let source =
        format!("class Many {{ static int count; {methods} public static void main(String[] a) {{ {calls} }} }}");
    fs::write(FOLDER.join("Many.java"), source).unwrap();
    assert!(tool("javac").args(["-d", "many", "Many.java"]).status().unwrap().success());
    output("-Xcomp -XX:TieredStopAtLevel=3 -XX:CompileOnly=Many::* -XX:TimelineFile=many.html -cp many Many secret");
    let timeline = fs::read_to_string(FOLDER.join("many.html")).unwrap();
    assert_eq!([timeline.matches("<details>").count(), timeline.matches("<details hidden>").count()], [2000, 101]);
    assert!(!timeline.contains("secret"));
}

#[test]
fn the_log_has_branches_and_removed_allocations() {
    output("-Xbatch -XX:+LogCompilation -XX:LogFile=area.xml -XX:CompileOnly=Watch::* Watch area");
    let log = fs::read_to_string(FOLDER.join("area.xml")).unwrap();
    assert!(log.contains("<eliminate_allocation type='") && log.contains("\n<jvms bci='0' method='"), "{log}");
    assert!(log.contains("<branch taken='0' not_taken='"), "{log}");
}

#[test]
fn classes_and_collections_are_logged_as_hotspot_decorates_them() {
    let printed = output("-verbose:class -verbose:gc Ending clean");
    let has = |part: &str| printed.lines().any(|line| line.starts_with('[') && line.contains(part));
    assert!(has("s][info][class,load] Ending source: file:") && has("s][info][gc] GC(0) Pause Full ("), "{printed}");
}

#[test]
fn compilation_time_is_summed_up_by_level() {
    let printed = output("-Xbatch -XX:+CITime -XX:CompileOnly=Watch::size Watch size");
    let level_4: Vec<&str> = printed.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(level_4[..3], ["4", "2", (2 * 7 + 3 * 5).to_string().as_str()], "{printed}");
}

#[test]
fn javap_stops_quietly_when_its_reader_has_gone() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ended = ijen().args(["javap", "-c", "java.lang.String"]).stdout(writer).output().unwrap();
    assert_eq!(summary(ended), (Some(0), String::new(), String::new()));
}

#[test]
fn the_perf_map_names_methods() {
    let mut command = ijen();
    let child = command
        .args(["-Xbatch", "-XX:+DumpPerfMapAtExit", "Watch", "area"])
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let path = format!("/tmp/perf-{}.map", child.id());
    assert!(child.wait_with_output().unwrap().status.success());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert!(map.contains(" int Watch.area(int, int) [level 4]\n"), "{map}");
}

#[test]
fn javap_finds_classes_and_reports_mistakes_as_the_jdk_does() {
    for arguments in [
        "-c -p Watch",
        "-s classes/Watch.class java.sql.Date",
        "-cp classes Watch$Point",
        "java.util.Map.Entry",
        "Missing",
    ] {
        let ours = summary(ijen().arg("javap").args(arguments.split(' ')).output().unwrap());
        assert_eq!(ours, summary(tool("javap").args(arguments.split(' ')).output().unwrap()), "{arguments}");
    }
}

#[test]
fn the_code_cache_is_summed_up_at_the_end() {
    let printed = output("-Xbatch -XX:ReservedCodeCacheSize=8m -XX:+PrintCodeCache Watch area");
    assert!(printed.contains("\nCodeCache: size=8192Kb, used=") && !printed.contains("Kb, used=0Kb"), "{printed}");
}
