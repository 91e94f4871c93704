//! What `-Xlog` can select. Each topic has the tags and the level under which HotSpot logs the same kind of event.

use std::fmt::Display;

use super::output;

/// From the most detailed to the most severe.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum LogLevel {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Off,
}

impl LogLevel {
    pub const ALL: [LogLevel; 6] =
        [LogLevel::Trace, LogLevel::Debug, LogLevel::Info, LogLevel::Warning, LogLevel::Error, LogLevel::Off];

    pub fn name(self) -> &'static str {
        match self {
            LogLevel::Trace => "trace",
            LogLevel::Debug => "debug",
            LogLevel::Info => "info",
            LogLevel::Warning => "warning",
            LogLevel::Error => "error",
            LogLevel::Off => "off",
        }
    }
}

macro_rules! topics {
    ($($topic:ident = $tags:literal, $level:ident, $what:literal;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Topic {
            $(#[doc = $what] $topic,)*
        }

        impl Topic {
            pub const ALL: &[Topic] = &[$(Topic::$topic),*];

            /// Separated by commas.
            pub fn tags(self) -> &'static str {
                match self { $(Topic::$topic => $tags,)* }
            }

            pub fn level(self) -> LogLevel {
                match self { $(Topic::$topic => LogLevel::$level,)* }
            }

            pub fn description(self) -> &'static str {
                match self { $(Topic::$topic => $what,)* }
            }
        }
    };
}

topics! {
    Gc = "gc", Info, "each collection, with the heap's use and the pause";
    GcInit = "gc,init", Info, "the processors, the memory and the heap's limits";
    GcHeap = "gc,heap", Info, "each space of the heap around each collection";
    GcMetaspace = "gc,metaspace", Info, "the memory of classes after each collection";
    GcExit = "gc,exit", Info, "the heap at the end";
    Safepoint = "safepoint", Info, "each stop of all threads, and how long they took to stop";
    ClassLoad = "class,load", Info, "each class that is loaded, with its source";
    ClassInit = "class,init", Info, "each class that is initialized";
    ClassUnload = "class,unload", Info, "each class that is unloaded";
    ModuleLoad = "module,load", Info, "each module that is defined";
    Library = "library", Info, "each native library that Java code loads";
    JniResolve = "jni,resolve", Debug, "each native method that is linked to C code by its name";
    Container = "os,container", Debug, "the limits of the control group";
    Deoptimization = "deoptimization", Debug, "each deoptimization, with its place and reason";
}

impl Topic {
    /// Whether any output takes this topic.
    #[inline]
    pub fn is_on(self) -> bool {
        output::enabled().contains(self)
    }

    #[inline]
    pub fn log(self, line: impl Display) {
        if self.is_on() {
            output::write(self, &line);
        }
    }

    /// What the management beans call verbose: the topic goes to standard output.
    pub fn is_verbose(self) -> bool {
        output::on_standard_output(|topics| topics.contains(self))
    }

    pub fn set_verbose(self, is_on: bool) {
        output::on_standard_output(|topics| topics.set(self, is_on));
    }
}

/// A set of topics.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Topics(pub(super) u32);

impl Topics {
    pub fn contains(self, topic: Topic) -> bool {
        self.0 & 1 << topic as u32 != 0
    }

    pub fn set(&mut self, topic: Topic, is_on: bool) {
        let bit = 1 << topic as u32;
        self.0 = if is_on { self.0 | bit } else { self.0 & !bit };
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}
