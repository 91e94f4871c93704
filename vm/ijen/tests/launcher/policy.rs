//! Drives each path of the default policy and reads it from the logs. No run depends on time or on a compiler thread.

use crate::support::{agree, ijen, output, summary};

/// The lines of `-XX:+PrintCompilation`, without time, id and size.
fn events(printed: &str) -> Vec<String> {
    let is_size = |word: &&str| word.starts_with('(') && word[1..].parse::<u32>().is_ok() || *word == "bytes)";
    let event =
        |line: &str| line.split_whitespace().skip(2).filter(|word| !is_size(word)).collect::<Vec<_>>().join(" ");
    printed.lines().filter(|line| line.contains("::")).map(event).collect()
}

/// The events of some methods of `Policy`, which are the only ones compiled.
fn log(flags: &str, methods: &str, scenario: &str) -> Vec<String> {
    let only: Vec<String> = methods.split(' ').map(|method| format!("Policy::{method}")).collect();
    let printed =
        output(&format!("{flags} -XX:+PrintCompilation -XX:CompileOnly={} Policy {scenario}", only.join(",")));
    assert_eq!(printed.lines().last(), output(&format!("-Xint Policy {scenario}")).lines().last());
    events(&printed.replace("Policy::", "::"))
}

#[test]
fn the_usual_path_is_0_3_4_and_a_trivial_method_ends_at_1() {
    assert_eq!(
        log("-Xbatch", "plain getter", "usual"),
        ["b 3 ::plain", "b 1 ::getter", "b 4 ::plain", "3 ::plain made not entrant: not used"]
    );
}

#[test]
fn lines_mark_synchronized_catching_and_native_methods() {
    let only = "-XX:CompileOnly=Policy::guarded,java.lang.Thread::holdsLock";
    let events = events(&output(&format!("-Xbatch -XX:+PrintCompilation {only} Policy usual")));
    assert_eq!(events[..2], ["n 0 java.lang.Thread::holdsLock (native) (static)", "s!b 3 Policy::guarded"]);
}

#[test]
fn a_method_stays_at_the_highest_level_allowed() {
    for level in 1..=3 {
        let flags = format!("-Xbatch -XX:TieredStopAtLevel={level}");
        assert_eq!(log(&flags, "plain", "usual"), [format!("b {level} ::plain")]);
    }
}

#[test]
fn without_tiers_a_method_goes_from_the_interpreter_to_level_4() {
    assert_eq!(log("-Xbatch -XX:-TieredCompilation", "plain getter", "usual"), ["b ::plain", "b ::getter"]);
}

#[test]
fn the_interpreter_keeps_the_same_profile_as_level_3() {
    let [tiered, direct] = ["+", "-"].map(|sign| {
        output(&format!(
            "-Xbatch -XX:{sign}TieredCompilation -XX:+PrintMethodData -XX:CompileOnly=Policy::mixed Policy mixed"
        ))
    });
    assert_eq!(direct, tiered);
    for counts in ["null seen", "java.lang.String 571", "taken 3030, not taken 971", "case 4: 667", "case 70: 8"] {
        assert!(direct.contains(counts), "{counts} in {direct}");
    }
}

#[test]
fn a_loop_enters_level_4_from_the_interpreter_and_from_method_code() {
    let from_level_3 = ["b 3 ::loop", "% b 4 ::loop @ 4", "% 4 ::loop @ 4 made not entrant: uncommon trap"];
    assert_eq!(log("-Xbatch", "loop", "loop"), from_level_3);
    for (flag, origin) in [("-XX:-TieredCompilation", "interpreter"), ("-XX:+TieredCompilation", "method-code")] {
        let arguments = ["-Xbatch", flag, "-XX:+PrintStatistics", "-XX:CompileOnly=Policy::loop", "Policy", "loop"];
        let (_, _, statistics) = summary(ijen().args(arguments).output().unwrap());
        assert!(statistics.contains(&format!("statistic osr.from-{origin} 1\n")), "{statistics}");
    }
}

#[test]
fn behind_a_long_queue_methods_wait_at_level_2_and_the_hottest_goes_first() {
    let events = log("-XX:BatchInterval=100", "first second third fourth", "queue");
    let started =
        |level| events.iter().filter(move |it| it.starts_with(level) && !it.contains("entrant")).collect::<Vec<_>>();
    assert_eq!(started("2").len(), 4, "{events:?}");
    assert_eq!(started("4"), ["4 ::third", "4 ::second"]);
}

#[test]
fn the_request_of_a_method_that_no_longer_runs_is_dropped() {
    let mut events = log("-XX:BatchInterval=2500", "first second", "stale");
    events.retain(|event| event.starts_with('4'));
    assert_eq!(events, ["4 ::first COMPILE SKIPPED: stale task", "4 ::second"]);
}

#[test]
fn in_a_large_program_a_method_must_run_longer_to_be_optimized() {
    let only = "-XX:CompileOnly=Policy::first,Policy::second,Policy$Copy*::applyAsInt";
    let mut events = events(&output(&format!("-Xbatch -XX:+PrintCompilation {only} Policy large")));
    events.retain(|event| event.starts_with('b') && !event.contains("Copy"));
    assert_eq!(events, ["b 3 Policy::first", "b 3 Policy::second", "b 4 Policy::second"]);
}

#[test]
fn a_broken_assumption_sends_the_method_through_its_profile_again() {
    let optimized = ["b 4 ::dispatch", "3 ::dispatch made not entrant: not used"];
    let again = ["4 ::dispatch made not entrant: marked for deoptimization", "3 ::dispatch reused"];
    assert_eq!(
        log("-Xbatch", "dispatch", "subclass"),
        [&["b 3 ::dispatch"], &optimized[..], &again, &optimized].concat()
    );
}

#[test]
fn a_full_cache_says_so_once_and_compiles_again_after_a_sweep() {
    let flags = "-Xbatch -XX:ReservedCodeCacheSize=32k -XX:+PrintCompilation -XX:+PrintCodeCache";
    let only = "-XX:CompileOnly=Policy$Copy*::applyAsInt";
    let (status, out, err) = summary(ijen().args(format!("{flags} {only} Policy full").split(' ')).output().unwrap());
    assert_eq!((status, err.lines().count(), err.contains("CodeCache is full")), (Some(0), 1, true), "{err}");
    assert!(out.contains(&output("-Xint Policy full")) && !out.contains("full_count=0"), "{out}");
    let events = events(&out);
    let sweep = events.iter().position(|event| event.ends_with("made not entrant: cold")).expect("a sweep");
    assert!(events[sweep..].iter().any(|event| event.starts_with("b 3 ")), "{out}");
}

#[test]
fn with_no_room_for_method_code_the_interpreter_profiles() {
    let only = "-XX:CompileOnly=Policy::first,Policy$Copy*::applyAsInt";
    let arguments = format!("-Xbatch -XX:ReservedCodeCacheSize=32k -XX:+PrintCompilation {only} Policy crowded");
    let mut events = events(&summary(ijen().args(arguments.split(' ')).output().unwrap()).1);
    events.retain(|event| event.contains("::first"));
    assert_eq!(events, ["b 4 Policy::first"]);
}

const SURPRISED: &str = "-Xbatch -XX:CompileThresholdScaling=0.1 -Xlog:deoptimization -XX:+PrintCompilation";

#[test]
fn no_speculation_fails_forever() {
    for tiers in ["+", "-"] {
        let printed =
            output(&format!("{SURPRISED} -XX:{tiers}TieredCompilation -XX:CompileOnly=Surprises$*::* Surprises"));
        let (learning, settled) = printed.split_once("settled\n").unwrap();
        for reason in
            ["null-check", "bounds-check", "division-by-zero", "class-cast", "array-store", "type-profile", "unreached"]
        {
            assert!(learning.contains(&format!(" {reason} reinterpret")), "{reason} in {learning}");
        }
        assert!(!printed.contains("SKIPPED") && !settled.contains("deoptimization"), "{printed}");
        assert_eq!(settled.lines().last(), output("-Xint Surprises").lines().last());
    }
}

#[test]
fn a_method_that_recompiling_does_not_cure_leaves_level_4() {
    let printed = output(&format!("{SURPRISED} -XX:CompileOnly=Hopeless::call Surprises hopeless"));
    let (learning, settled) = printed.split_once("settled\n").unwrap();
    let events = events(learning);
    let last = ["! 4 Hopeless::call COMPILE SKIPPED: too many recompilations", "!b 1 Hopeless::call"];
    assert!(events.windows(2).any(|pair| pair == last) && settled.lines().count() == 1, "{printed}");
}

#[test]
fn the_interpreter_takes_more_kinds_of_calls_than_it_has_opcodes() {
    agree(0, &["Shapes"]);
}
