//! Which part of HotSpot a failure belongs to, in the words that its engineers use.

use std::collections::BTreeSet;

use super::{Mode, graal, hotspot};

const DISABLE_INTRINSIC: &str = "-XX:DisableIntrinsic=";
const INTRINSICS: &str = "intrinsics";

/// Each flag switches one optimization off, the narrowest first.
pub const C2_SWITCHES: [(&str, &str); 21] = [
    ("-XX:DisableIntrinsic=_vectorizedHashCode", INTRINSICS),
    ("-XX:-UseVectorizedMismatchIntrinsic", INTRINSICS),
    ("-XX:-SpecialArraysEquals", INTRINSICS),
    ("-XX:-SpecialStringCompareTo", INTRINSICS),
    ("-XX:-SpecialStringIndexOf", INTRINSICS),
    ("-XX:-UseSuperWord", "auto-vectorization"),
    ("-XX:-OptimizeStringConcat", "string concatenation"),
    ("-XX:-OptimizeFill", "array fills"),
    ("-XX:-EliminateAutoBox", "box elimination"),
    ("-XX:-EliminateLocks", "lock elimination"),
    ("-XX:-EliminateAllocations", "scalar replacement"),
    ("-XX:-DoEscapeAnalysis", "escape analysis"),
    ("-XX:-RangeCheckElimination", "range check elimination"),
    ("-XX:-UseLoopPredicate", "loop predication"),
    ("-XX:-LoopUnswitching", "loop unswitching"),
    ("-XX:-PartialPeelLoop", "partial peeling"),
    ("-XX:-SplitIfBlocks", "split-if"),
    ("-XX:LoopUnrollLimit=0", "loop unrolling"),
    ("-XX:-InlineArrayCopy", INTRINSICS),
    ("-XX:-InlineNatives", INTRINSICS),
    ("-XX:-Inline", "inlining"),
];

/// Compiled code differs under these, so a failure that needs one is a bug of its own.
const MACHINE_FLAGS: [&str; 7] = [
    "-XX:+UseCompactObjectHeaders",
    "-XX:-UseCompressedOops",
    "-XX:-CompactStrings",
    "-XX:-UseTLAB",
    "-XX:+UseCondCardMark",
    "-XX:+AlignVector",
    "-XX:UseAVX=",
];

/// `optimizer` is the name of its top compiler.
pub fn suspect(mode: Mode, optimizer: &str) -> String {
    match mode {
        Mode::Interp | Mode::Parallel | Mode::Cached | Mode::Own(_) => mode.suspect().to_owned(),
        Mode::Tier1 | Mode::Tier2 | Mode::Tier3 => "C1".to_owned(),
        // These are so many ways to reach it, and which shows a bug first is chance.
        Mode::Tier4 | Mode::Warm | Mode::Osr | Mode::Deopt | Mode::Gc | Mode::Schedule => optimizer.to_owned(),
        Mode::Default => format!("C1 or {optimizer}"),
    }
}

/// What is at fault if this flag cures a failure. None for the name of a pass.
pub fn culprit(switch: &str) -> Option<String> {
    let intrinsic = switch.strip_prefix(DISABLE_INTRINSIC).map(|name| format!("intrinsic {name}"));
    let part_of_c2 = intrinsic.as_deref().or_else(|| optimization(switch));
    part_of_c2.map(|part| format!("C2's {part}")).or_else(|| graal::culprit(switch))
}

fn optimization(switch: &str) -> Option<&'static str> {
    C2_SWITCHES.iter().find(|(flag, _)| *flag == switch).map(|&(_, name)| name)
}

/// Whether a failure that this flag cures may be that of a single intrinsic.
pub fn may_hide_an_intrinsic(switch: &str) -> bool {
    !switch.starts_with(DISABLE_INTRINSIC) && matches!(optimization(switch), Some(INTRINSICS | "inlining"))
}

pub fn is_an_intrinsic(switch: &str) -> bool {
    switch.starts_with(DISABLE_INTRINSIC)
}

/// Whether this flag switches off an intrinsic for one method. Those of the Vector API each serve many operators.
pub fn names_one_operation(switch: &str) -> bool {
    switch.strip_prefix(DISABLE_INTRINSIC).is_some_and(|name| !name.starts_with("_Vector"))
}

pub fn changes_the_machine(flag: &str) -> bool {
    hotspot::selects_collector(flag) || MACHINE_FLAGS.iter().any(|start| flag.starts_with(start))
}

/// Reads the file of `-XX:+LogCompilation`. Those that nearly any use of vectors needs come last.
pub fn intrinsic_switches(log: &str) -> Vec<String> {
    let names = log.split("<intrinsic id='").skip(1).filter_map(|rest| Some(rest.split_once('\'')?.0));
    let common = ["_VectorBinaryOp", "_VectorFromBitsCoerced", "_VectorLoadOp", "_VectorStoreOp"];
    let mut names = Vec::from_iter(BTreeSet::from_iter(names));
    names.sort_by_key(|name| common.contains(name));
    names.into_iter().map(|name| format!("{DISABLE_INTRINSIC}{name}")).collect()
}

/// The native frames of a compiler thread.
pub struct CompilerStack {
    /// The outermost function that is more than a driver. The frames inside it change from moment to moment.
    pub phase: String,
    pub text: String,
}

impl CompilerStack {
    /// Reads a fatal error report, if it is a compiler thread's.
    pub fn from_report(report: &str) -> Option<CompilerStack> {
        let task = report.split_once("Current CompileTask:\n")?.1.lines().next()?;
        let frames =
            report.split_once("Native frames:")?.1.lines().skip(1).take_while(|line| line.starts_with(['V', 'C']));
        let frames: Vec<&str> = frames.collect();
        let functions = frames.iter().rev().filter_map(|frame| frame.split_once("]  ")?.1.split(['(', '+']).next());
        let is_driver = |function: &&str| function.starts_with("Compile::") || function.starts_with("Compilation::");
        let phase = functions.skip_while(|function| !is_driver(function)).find(|function| !is_driver(function));
        let text = format!("{task}\n{}\n", frames.join("\n"));
        Some(CompilerStack { phase: phase.unwrap_or("a compilation").to_owned(), text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_phase_is_its_outermost_function_that_is_no_driver() {
        let frames = ["Node::clone() const", "PhaseIdealLoop::optimize(PhaseIterGVN&)", "Compile::Optimize()"];
        let frames = frames.iter().chain(&["Compile::Compile(ciEnv*)", "CompileBroker::compiler_thread_loop()"]);
        let frames: String = frames.map(|function| format!("V  [libjvm.so+0x12]  {function}+0x3\n")).collect();
        let frames = format!("Native frames: (J=compiled Java code)\n{frames}\nsiginfo");
        let stack = CompilerStack::from_report(&format!("Current CompileTask:\nC2: Main::f\n\n{frames}")).unwrap();
        assert_eq!((&*stack.phase, stack.text.lines().count()), ("PhaseIdealLoop::optimize", 6));
        assert!(CompilerStack::from_report(&frames).is_none());
    }
}
