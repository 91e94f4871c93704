//! The flags that steer execution.

/// What `-XX:CompileCommand` can ask for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Directive {
    CompileOnly,
    Exclude,
    Inline,
    DontInline,
    Print,
}

/// Patterns use internal names (`java/lang/String`) and may start or end with `*`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct CompileCommand {
    pub directive: Directive,
    pub class: String,
    pub method: String,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// `-XX:TieredStopAtLevel`; `-Xint` is zero.
    pub highest_level: u8,
    /// Off for `-XX:-TieredCompilation`.
    pub tiered: bool,
    /// `-Xcomp`
    pub compile_before_first_call: bool,
    /// `-Xbatch`
    pub batch: bool,
    pub threshold_scaling: f64,
    pub commands: Vec<CompileCommand>,
    pub force_osr: bool,
    pub deoptimize_a_lot: bool,
    pub scavenge_a_lot: bool,
    pub stress_seed: u64,
    /// `-XX:JitSchedule`
    pub schedule: Option<u64>,
    pub verify_ir: bool,
    pub disabled_passes: Vec<String>,
    pub pass_limit: Option<u32>,
    pub max_inline_size: u32,
    pub freq_inline_size: u32,
    pub print_compilation: bool,
    pub print_inlining: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            highest_level: 4,
            tiered: true,
            compile_before_first_call: false,
            batch: false,
            threshold_scaling: 1.0,
            commands: Vec::new(),
            force_osr: false,
            deoptimize_a_lot: false,
            scavenge_a_lot: false,
            stress_seed: 0,
            schedule: None,
            verify_ir: false,
            disabled_passes: Vec::new(),
            pass_limit: None,
            max_inline_size: 35,
            freq_inline_size: 325,
            print_compilation: false,
            print_inlining: false,
        }
    }
}
