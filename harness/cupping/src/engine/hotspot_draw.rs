//! The flags that a process of HotSpot draws on top of its mode's. None of them may change what a program prints.

use super::Mode;
use crate::random::{Random, mix};

/// The chance in percent that one of the alternatives is drawn, and the alternatives. A space joins flags.
type Choice = (u64, &'static [&'static str]);

/// What every compiler has to know about the heap and the processor.
const MACHINE: &[Choice] = &[
    (25, &["-XX:+UseCompactObjectHeaders"]),
    (15, &["-XX:-UseCompressedOops"]),
    (35, &["-XX:UseAVX=0", "-XX:UseAVX=1", "-XX:UseAVX=2", "-XX:UseAVX=2", "-XX:UseAVX=0 -XX:UseSSE=3"]),
    (8, &["-XX:-CompactStrings"]),
    (8, &["-XX:-UseTLAB"]),
    (8, &["-XX:+UseCondCardMark"]),
];

/// Each has barriers of its own in compiled code.
const COLLECTORS: Choice =
    (75, &["-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC", "-XX:+UseZGC", "-XX:+UseShenandoahGC"]);

const C1: &[Choice] = &[
    (30, &["-XX:C1MaxInlineSize=0", "-XX:C1MaxInlineSize=200 -XX:C1InlineStackLimit=40"]),
    (10, &["-XX:-UseLoopInvariantCodeMotion"]),
    (10, &["-XX:-RangeCheckElimination"]),
];

const C2: &[Choice] = &[
    (30, &["-XX:+StressIGVN"]),
    (20, &["-XX:+StressCCP"]),
    (30, &["-XX:+StressGCM"]),
    (30, &["-XX:+StressLCM"]),
    (15, &["-XX:+StressMacroExpansion"]),
    (15, &["-XX:+StressIncrementalInlining"]),
    (10, &["-XX:+StressUnstableIfTraps"]),
    // Only debug builds have these.
    (15, &["-XX:+StressLoopPeeling"]),
    (15, &["-XX:+StressReflectiveCode"]),
    (15, &["-XX:+AlwaysIncrementalInline"]),
    (15, &["-XX:StressLongCountedLoop=200"]),
    // Without traps, cold paths and failing checks are compiled too.
    (15, &["-XX:PerMethodTrapLimit=0"]),
    (35, &["-XX:LoopUnrollLimit=0", "-XX:LoopUnrollLimit=250", "-XX:LoopUnrollLimit=1000"]),
    (25, &["-XX:LoopMaxUnroll=0", "-XX:LoopMaxUnroll=2", "-XX:LoopMaxUnroll=4", "-XX:LoopMaxUnroll=8"]),
    (20, &["-XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=2", "-XX:-UseCountedLoopSafepoints"]),
    (12, &["-XX:-UseLoopPredicate", "-XX:-UseProfiledLoopPredicate"]),
    (10, &["-XX:-PartialPeelLoop", "-XX:-LoopUnswitching", "-XX:-SplitIfBlocks"]),
    (20, &["-XX:MaxVectorSize=8", "-XX:MaxVectorSize=16", "-XX:MaxVectorSize=32"]),
    (15, &["-XX:+AlignVector"]),
    (20, &["-XX:AutoVectorizationOverrideProfitability=2"]),
    (15, &["-XX:+UseCMoveUnconditionally -XX:+UseVectorCmov", "-XX:ConditionalMoveLimit=0"]),
    (10, &["-XX:+OptimizeFill"]),
    (30, &["-XX:MaxInlineLevel=1", "-XX:FreqInlineSize=20", "-XX:MaxInlineSize=300 -XX:InlineSmallCode=20000"]),
    (20, &["-XX:TypeProfileLevel=222", "-XX:TypeProfileLevel=0"]),
    (10, &["-XX:-ReduceInitialCardMarks", "-XX:-ReduceFieldZeroing", "-XX:-ReduceBulkZeroing"]),
];

/// Compiling a method again and again, a path or a loop at a time, takes long and finds less than a new case. With the
/// cutoff alone, C1 would compile a method that has reached it anew for each loop that it enters.
const FEW_COMPILATIONS: Choice = (75, &["-XX:PerMethodRecompilationCutoff=2 -XX:-UseOnStackReplacement"]);

/// C2 prunes a branch only if it has been reached 40 times. Scaled as in `warm`, these thresholds come to 44 calls.
const MATURE_PROFILES: Choice = (75, &["-XX:Tier4InvocationThreshold=22000 -XX:Tier4MinInvocationThreshold=22000"]);

/// The drivers of generated cases are much the same in all. With the tests inlined, they take two thirds of C2's time.
pub const WITHOUT_DRIVERS: [&str; 4] = [
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=exclude,Main::main",
    "-XX:CompileCommand=exclude,Main::report",
    "-XX:CompileCommand=exclude,Main::<clinit>",
];

const GRAAL: &[Choice] = &[
    (10, &["-Dgraal.CompilerConfiguration=economy"]),
    // Without these speculations, cold paths and failing checks are compiled too.
    (20, &["-Dgraal.RemoveNeverExecutedCode=false"]),
    (15, &["-Dgraal.StressExplicitExceptionCode=true", "-Dgraal.StressInvokeWithExceptionNode=true"]),
    (15, &["-Dgraal.StressTestEarlyReads=true", "-Dgraal.OptScheduleOutOfLoops=false"]),
    (20, &["-Dgraal.PeelALot=true", "-Dgraal.LoopPeeling=false"]),
    (20, &["-Dgraal.FullUnrollMaxNodes=2000 -Dgraal.ExactFullUnrollMaxNodes=4000", "-Dgraal.FullUnroll=false"]),
    (15, &["-Dgraal.UnrollMaxIterations=2", "-Dgraal.ExactPartialUnrollMaxNodes=1000"]),
    (15, &["-Dgraal.LoopMaxUnswitch=8 -Dgraal.LoopUnswitchTrivial=200"]),
    (25, &["-Dgraal.MaximumInliningSize=20", "-Dgraal.TrivialInliningSize=100"]),
    (10, &["-Dgraal.UseLoopLimitChecks=false", "-Dgraal.DeoptAfterOSR=false"]),
    (10, &["-Dgraal.LSRAOptimization=true", "-Dgraal.ForceAdversarialLayout=true"]),
];

/// The groups of flags for one process, which belong together.
pub fn flags(mode: Mode, seed: u64, has_graal: bool) -> Vec<Vec<String>> {
    let optimizer = if has_graal { GRAAL } else { C2 };
    let choices = match mode {
        // These show the JVM as it is shipped, or as the user wants it.
        Mode::Interp | Mode::Parallel | Mode::Cached | Mode::Own(_) => return Vec::new(),
        // The real thresholds, with a program that waits for each compilation, make a failure repeat.
        Mode::Default if mix(seed).is_multiple_of(2) => return vec![vec!["-Xbatch".to_owned()]],
        Mode::Default => return Vec::new(),
        Mode::Tier1 | Mode::Tier2 | Mode::Tier3 => [MACHINE, &[COLLECTORS], C1].concat(),
        // It has a collector that runs often.
        Mode::Gc => [MACHINE, optimizer].concat(),
        Mode::Warm => [MACHINE, &[COLLECTORS, (25, &["-XX:-TieredCompilation"])], optimizer].concat(),
        Mode::Tier4 | Mode::Osr | Mode::Deopt | Mode::Schedule => [MACHINE, &[COLLECTORS], optimizer].concat(),
    };
    let position = Mode::standard().iter().position(|&standard| standard == mode).unwrap_or(0);
    let mut random = Random::new(seed.wrapping_add(position as u64));
    // Some processes stay close to the defaults, at which users meet bugs, and some stray far.
    let boldness = [1, 2, 4][random.below(3)];
    let pace: &[Choice] = match mode {
        Mode::Warm => &[FEW_COMPILATIONS, MATURE_PROFILES],
        Mode::Tier4 | Mode::Deopt | Mode::Gc | Mode::Schedule => &[FEW_COMPILATIONS],
        _ => &[],
    };
    let mut groups = Vec::new();
    for (choices, factor) in [(&choices[..], boldness), (pace, 4)] {
        for (percent, alternatives) in choices {
            if (random.below(400) as u64) < percent * factor {
                groups.push(alternatives[random.below(alternatives.len())].split(' ').map(str::to_owned).collect());
            }
        }
    }
    if mode >= Mode::Tier4 {
        groups.push(vec![format!("-XX:StressSeed={}", 1 + random.below(1 << 30))]);
    }
    groups
}
