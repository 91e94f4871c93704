//! The flags that steer execution.

use ijen_classfile::mutf8;
use ijen_runtime::{MethodRef, vm};

use crate::ViewOptions;

/// What `-XX:CompileCommand` can ask for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Directive {
    CompileOnly,
    Exclude,
    Inline,
    DontInline,
    Print,
    /// Never the root of a level 4 compilation, though it may be inlined.
    DontOptimize,
    /// Stays interpreted, and each call is counted by the level of the caller.
    CountCallers,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct CompileCommand {
    pub directive: Directive,
    pub class: Pattern,
    pub method: Pattern,
    /// What the method's descriptor starts with.
    pub descriptor: String,
}

impl CompileCommand {
    pub fn for_all_methods(directive: Directive) -> CompileCommand {
        CompileCommand { directive, class: "*".into(), method: "*".into(), descriptor: String::new() }
    }

    fn matches(&self, method: MethodRef) -> bool {
        self.class.matches(&method.holder().name)
            && self.method.matches(&method.name)
            && method.descriptor.starts_with(self.descriptor.as_bytes())
    }
}

/// An internal name, such as `java/lang/String`, that may start or end with `*`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Pattern {
    text: Vec<u8>,
    any_start: bool,
    any_end: bool,
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Pattern {
        let (any_start, any_end) = (text.starts_with('*'), text.ends_with('*'));
        Pattern { text: mutf8::from_str(text.trim_matches('*')).into_owned(), any_start, any_end }
    }
}

impl Pattern {
    fn matches(&self, name: &[u8]) -> bool {
        let Some(spare) = name.len().checked_sub(self.text.len()) else { return false };
        let (first, last) = (if self.any_end { 0 } else { spare }, if self.any_start { spare } else { 0 });
        // Most names differ in their first byte, so this beats a call of `memcmp`.
        (first..=last).any(|start| self.text.iter().zip(&name[start..]).all(|(a, b)| a == b))
    }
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
    /// `-XX:BatchInterval`
    pub batch_interval: Option<std::num::NonZeroU32>,
    /// `-XX:CICompilerCount`
    pub compiler_threads: Option<usize>,
    pub threshold_scaling: f64,
    pub commands: Vec<CompileCommand>,
    /// Off for `-XX:-UseOnStackReplacement`.
    pub uses_osr: bool,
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
    /// `-XX:ReservedCodeCacheSize`
    pub code_cache_bytes: usize,
    pub print_compilation: bool,
    pub print_inlining: bool,
    pub views: ViewOptions,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            highest_level: 4,
            tiered: true,
            compile_before_first_call: false,
            batch: false,
            batch_interval: None,
            compiler_threads: None,
            threshold_scaling: 1.0,
            commands: Vec::new(),
            uses_osr: true,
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
            code_cache_bytes: 240 << 20,
            print_compilation: false,
            print_inlining: false,
            views: ViewOptions::default(),
        }
    }
}

impl Options {
    /// Whether `-Xbatch` is given or implied.
    pub fn compiles_in_foreground(&self) -> bool {
        self.batch || self.compile_before_first_call || self.is_stressed()
    }

    pub(crate) fn most_compiler_threads(&self) -> usize {
        self.compiler_threads.unwrap_or(vm().config.processors / 2)
    }

    pub(crate) fn directs(&self, directive: Directive, method: MethodRef) -> bool {
        self.commands.iter().any(|command| command.directive == directive && command.matches(method))
    }

    /// Of `inline` and `dontinline`, the last one given for the method decides.
    pub(crate) fn directed_inlining(&self, method: MethodRef) -> Option<bool> {
        let mut commands =
            self.commands.iter().filter(|it| matches!(it.directive, Directive::Inline | Directive::DontInline));
        commands.rfind(|command| command.matches(method)).map(|command| command.directive == Directive::Inline)
    }

    fn has_compile_only(&self) -> bool {
        self.commands.iter().any(|command| command.directive == Directive::CompileOnly)
    }

    pub(crate) fn may_compile(&self, method: MethodRef) -> bool {
        self.highest_level > 0
            && !method.enabled_intrinsic().is_some_and(ijen_abi::Intrinsic::replaces_bytecode)
            && !self.directs(Directive::Exclude, method)
            && !self.directs(Directive::CountCallers, method)
            && (!self.has_compile_only() || self.directs(Directive::CompileOnly, method))
    }

    /// Whether the stress flags act on the method: by default, if it is not the JDK's.
    pub(crate) fn stresses(&self, method: MethodRef) -> bool {
        if self.has_compile_only() {
            return self.directs(Directive::CompileOnly, method);
        }
        let class = method.holder();
        !class.is_boot() && !class.module().location().is_some_and(|location| location.starts_with("jrt:"))
    }

    pub(crate) fn traces(&self, method: MethodRef) -> bool {
        self.views.trace_bytecodes && !method.bytecode().is_empty() && self.stresses(method)
    }

    /// Whether a method waits for the level 4 code that it asks for.
    pub(crate) fn blocks(&self) -> bool {
        self.batch && self.batch_interval.is_none()
    }

    pub(crate) fn is_stressed(&self) -> bool {
        self.force_osr || self.disturbs()
    }

    /// Whether collections or deoptimizations come without cause.
    pub(crate) fn disturbs(&self) -> bool {
        self.deoptimize_a_lot || self.scavenge_a_lot || self.schedule.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn a_star_matches_at_either_end() {
        for pattern in ["*", "p/Main", "p/*", "*Main", "*/M*"] {
            assert!(Pattern::from(pattern).matches(b"p/Main"), "{pattern}");
        }
        for pattern in ["Main", "Main*", "*p", "*x*"] {
            assert!(!Pattern::from(pattern).matches(b"p/Main"), "{pattern}");
        }
    }
}
