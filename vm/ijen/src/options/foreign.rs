//! HotSpot's flags that have no counterpart here: tuning is accepted, and a missing feature is refused by name.

use super::flag::advanced_name;

/// Accepted as they stand.
const IGNORED: &str = "-server -client -Xdebug -Xnoclassgc -Xcheck:jni \
    -noverify -Xverify:none -Xverify:remote -verbose:jni -verbose:module";

/// Accepted with anything after them.
const IGNORED_PREFIXES: &str = "-Xmn -Xlog -Xminf -Xmaxf --illegal-access=";

/// Accepted after `-XX:`.
const IGNORED_ADVANCED: &str = "\
    UnlockDiagnosticVMOptions UnlockExperimentalVMOptions PrintWarnings DisplayVMOutputToStderr DisplayVMOutputToStdout \
    UseSerialGC UseParallelGC UseG1GC UseZGC UseShenandoahGC ZGenerational ConcGCThreads \
    MaxGCPauseMillis GCTimeRatio GCTimeLimit GCHeapFreeLimit UseGCOverheadLimit ExplicitGCInvokesConcurrent \
    ParallelRefProcEnabled UseStringDeduplication UseAdaptiveSizePolicy AdaptiveSizePolicyWeight AlwaysPreTouch \
    NewSize MaxNewSize NewRatio SurvivorRatio TargetSurvivorRatio MaxTenuringThreshold SoftRefLRUPolicyMSPerMB \
    MinHeapSize MinHeapFreeRatio MaxHeapFreeRatio SoftMaxHeapSize InitialRAMPercentage MinRAMPercentage \
    InitiatingHeapOccupancyPercent G1HeapRegionSize G1ReservePercent G1NewSizePercent G1MaxNewSizePercent \
    G1HeapWastePercent G1MixedGCCountTarget G1MixedGCLiveThresholdPercent G1RSetUpdatingPauseTimePercent \
    G1PeriodicGCInterval UseTLAB ResizeTLAB UseNUMA UseLargePages UseTransparentHugePages UseContainerSupport \
    UseCompressedOops UseCompressedClassPointers UseCompactObjectHeaders CompactStrings StringTableSize \
    MetaspaceSize MaxMetaspaceSize CompressedClassSpaceSize ClassUnloading InitialCodeCacheSize \
    UseCodeCacheFlushing SegmentedCodeCache CICompilerCount CompileThreshold MaxInlineLevel InlineSmallCode \
    OptimizeStringConcat DoEscapeAnalysis UseSuperWord UseAVX UseCountedLoopSafepoints \
    DontCompileHugeMethods OmitStackTraceInFastThrow ShowCodeDetailsInExceptionMessages MaxJavaStackTraceDepth \
    DebugNonSafepoints PreserveFramePointer UsePerfData PerfDisableSharedMem UseThreadPriorities ThreadPriorityPolicy \
    HeapDumpOnOutOfMemoryError HeapDumpPath ErrorFile CreateCoredumpOnCrash NativeMemoryTracking \
    PrintGC PrintGCDetails DisableAttachMechanism EnableDynamicAgentLoading BytecodeVerificationLocal \
    BytecodeVerificationRemote SharedArchiveFile AutoCreateSharedArchive ArchiveClassesAtExit AOTCache AOTMode";

/// By prefix, with the feature that is missing.
const REFUSED: [(&str, &str); 9] = [
    ("-javaagent:", "Java agents"),
    ("-agentlib:jdwp", "debuggers"),
    ("-Xrunjdwp", "debuggers"),
    ("-agentlib:", "JVMTI agents"),
    ("-agentpath:", "JVMTI agents"),
    ("-Xrun", "JVMTI agents"),
    ("-XX:StartFlightRecording", "Flight Recorder"),
    ("-XX:FlightRecorderOptions", "Flight Recorder"),
    ("-XX:+FlightRecorder", "Flight Recorder"),
];

pub fn is_ignored(argument: &str) -> bool {
    IGNORED.split(' ').any(|flag| flag == argument)
        || IGNORED_PREFIXES.split(' ').any(|prefix| argument.starts_with(prefix))
        || advanced_name(argument).is_some_and(|name| IGNORED_ADVANCED.split(' ').any(|known| known == name))
}

pub fn missing_feature(argument: &str) -> Option<&'static str> {
    REFUSED.iter().find(|(prefix, _)| argument.starts_with(prefix)).map(|&(_, feature)| feature)
}
