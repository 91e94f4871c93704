//! The flags that a process of HotSpot draws on top of its mode's. None of them may change what a program prints.

use super::Mode;
use crate::random::Random;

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

/// The groups of flags for one process, which belong together.
pub fn flags(mode: Mode, seed: u64) -> Vec<Vec<String>> {
    let choices = match mode {
        // These show the JVM as it is shipped, or as the user wants it.
        Mode::Interp | Mode::Default | Mode::Own(_) => return Vec::new(),
        Mode::Tier1 | Mode::Tier2 | Mode::Tier3 => [MACHINE, &[COLLECTORS], C1].concat(),
        // It has a collector that runs often.
        Mode::Gc => [MACHINE, C2].concat(),
        Mode::Warm => [MACHINE, &[COLLECTORS, (25, &["-XX:-TieredCompilation"])], C2].concat(),
        Mode::Tier4 | Mode::Osr | Mode::Deopt | Mode::Schedule => [MACHINE, &[COLLECTORS], C2].concat(),
    };
    let position = Mode::standard().iter().position(|&standard| standard == mode).unwrap_or(0);
    let mut random = Random::new(seed.wrapping_add(position as u64));
    // Some processes stay close to the defaults, at which users meet bugs, and some stray far.
    let boldness = [1, 2, 4][random.below(3)];
    let mut groups = Vec::new();
    for (percent, alternatives) in choices {
        if (random.below(400) as u64) < percent * boldness {
            groups.push(alternatives[random.below(alternatives.len())].split(' ').map(str::to_owned).collect());
        }
    }
    if mode >= Mode::Tier4 {
        groups.push(vec![format!("-XX:StressSeed={}", 1 + random.below(1 << 30))]);
    }
    groups
}
