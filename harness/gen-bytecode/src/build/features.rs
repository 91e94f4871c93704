//! The shapes that a case may contain. Each case switches on a random subset, so that rare ones get room to meet.

use crate::draw::Draw;

macro_rules! features {
    ($($feature:ident $name:literal $percent:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($feature),*
        }

        /// Each feature's name, and the share of cases that have it on.
        const FEATURES: &[(&str, usize)] = &[$(($name, $percent)),*];
    };
}

features! {
    Floats "floating point" 60,
    Objects "objects" 70,
    Arrays "arrays" 65,
    MultiArrays "multi-dimensional arrays" 30,
    Statics "static fields" 55,
    Casts "casts and type tests" 45,
    VirtualCalls "virtual calls" 55,
    SuperCalls "super calls" 50,
    LateClasses "classes loaded late" 60,
    Initializers "class initializers" 30,
    Recursion "recursion" 25,
    ManyParameters "many parameters" 15,
    Library "intrinsics" 35,
    Shuffles "dup and swap forms" 50,
    Embedded "statements with a live operand stack" 65,
    Switches "switches" 45,
    Loops "counted loops" 85,
    EdgeLoops "loops that wrap or overflow" 45,
    Tangles "irreducible loops" 40,
    Exits "early exits" 50,
    Hazards "implicit exceptions" 70,
    Handlers "handlers" 70,
    Overlaps "overlapping handlers" 50,
    Retries "self-covering handlers" 30,
    Locks "monitors" 35,
    CrossedLocks "unstructured locking" 2,
    OldVersion "version 49 classes" 25,
    Subroutines "jsr and ret" 90,
    DeadCode "dead code" 20,
    OutOfRange "out-of-range narrow results" 35,
    WideForms "wide forms" 20,
    LargeMethods "very large methods" 2,
    LinkErrors "linkage errors" 20,
    // Linking a method handle costs as much as all the rest of a case.
    DynamicConstants "dynamic constants" 4,
    Handles "method handles and call sites" 5,
}

pub fn feature_names() -> Vec<&'static str> {
    FEATURES.iter().map(|(name, _)| *name).collect()
}

pub struct Features {
    enabled: u64,
    used: u64,
}

impl Features {
    pub fn draw(draw: &mut Draw, release: u8) -> Features {
        let enabled = FEATURES.iter().enumerate().map(|(bit, (_, percent))| u64::from(draw.percent(*percent)) << bit);
        let too_new = u64::from(release < 11) << Feature::DynamicConstants as u32;
        Features { enabled: enabled.sum::<u64>() & !too_new, used: 0 }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.enabled >> feature as u32 & 1 != 0
    }

    /// `weight` if the feature is on, for a weighted choice.
    pub fn weight(&self, feature: Feature, weight: usize) -> usize {
        if self.has(feature) { weight } else { 0 }
    }

    /// Records a use. Returns true, so that it can end a condition.
    pub fn note(&mut self, feature: Feature) -> bool {
        self.used |= 1 << feature as u32;
        true
    }

    pub fn used(&self) -> Vec<&'static str> {
        FEATURES.iter().enumerate().filter(|(bit, _)| self.used >> bit & 1 != 0).map(|(_, (name, _))| *name).collect()
    }
}
