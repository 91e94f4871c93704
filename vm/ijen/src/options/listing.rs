//! Every `-XX` flag with its value, for `-XX:+PrintFlagsFinal` and its relatives and for the diagnostic bean.

use std::collections::BTreeMap;

use ijen_jdk::{OptionValue, Origin, VmOption};

use super::flag::{Flag, Form, advanced_rows};
use super::hotspot::{self, HotSpotFlag};
use super::{Settings, foreign};

struct Entry {
    flag: HotSpotFlag,
    row: Option<&'static Flag>,
}

/// In order of name. A flag that only ijen has is described as if HotSpot had it.
fn entries() -> impl Iterator<Item = Entry> {
    let mut all: BTreeMap<_, _> = hotspot::all().map(|flag| (flag.name, Entry { flag, row: None })).collect();
    for row in advanced_rows() {
        let value_type = match row.form {
            Form::Boolean(_) => "bool",
            Form::Valued("N" | "SEED", _) => "uintx",
            _ => "ccstr",
        };
        let flag = HotSpotFlag { name: row.name(), category: "product", value_type };
        all.entry(flag.name).or_insert(Entry { flag, row: None }).row = Some(row);
    }
    all.into_values()
}

/// Each with whether it is a switch.
pub fn names() -> impl Iterator<Item = (&'static str, bool)> {
    entries().map(|entry| (entry.flag.name, entry.flag.is_switch()))
}

impl Entry {
    fn option(&self, settings: &Settings) -> VmOption {
        let Entry { flag, row } = *self;
        let given: Vec<_> = settings.given.iter().filter(|given| given.name == flag.name).collect();
        let counted = if flag.value_type == "ccstrlist" { &given[..] } else { &given[given.len().saturating_sub(1)..] };
        let text = counted.iter().map(|given| given.value.as_str()).collect::<Vec<_>>().join("\n");
        let mut origin = given.last().map_or(Origin::Default, |given| given.origin);
        let value = match row.and_then(|row| row.shown) {
            Some(shown) => {
                let value = shown(settings);
                // Another option has set it, as `-Xmx` does.
                if given.is_empty() && value != shown(&Settings::default()) {
                    origin = Origin::CommandLine;
                }
                value
            }
            None => flag.shown((!given.is_empty()).then_some(&text)),
        };
        let feature = flag.missing_feature().filter(|_| row.is_none());
        let warning = feature.map(|feature| foreign::unsupported(flag.name, feature));
        VmOption { name: flag.name, value, origin, is_writable: hotspot::is_manageable(flag.name), warning }
    }
}

pub fn options(settings: &Settings) -> Vec<VmOption> {
    entries().map(|entry| entry.option(settings)).collect()
}

/// In HotSpot's columns. Flags that are locked are left out.
pub fn table(settings: &Settings) -> String {
    let is_unlocked = |entry: &Entry| match entry.flag.category {
        "diagnostic" => settings.unlocks_diagnostic || entry.row.is_some(),
        "experimental" => settings.unlocks_experimental || entry.row.is_some(),
        _ => true,
    };
    let lines = entries().filter(is_unlocked).map(|entry| {
        let VmOption { name, value, origin, is_writable, .. } = entry.option(settings);
        let category = format!("{{{}}}", if is_writable { "manageable" } else { entry.flag.category });
        let origin = match origin {
            Origin::Default => "default",
            Origin::CommandLine => "command line",
            Origin::Environment => "environment",
            Origin::FlagsFile => "config file",
            Origin::Management => "management",
        };
        let value = value.to_string().replace('\n', ";");
        format!("\n{:>9} {name:<40} = {value:<30} {category:>20} {{{origin}}}", entry.flag.value_type)
    });
    format!("[Global flags]{}", lines.collect::<String>())
}

/// The flags that are set, and the heap's size however that came about.
pub fn command_line(settings: &Settings) -> String {
    let is_set = |option: &&VmOption| option.origin != Origin::Default || option.name == "MaxHeapSize";
    let spell = |option: &VmOption| match &option.value {
        OptionValue::Switch(is_on) => format!("-XX:{}{}", if *is_on { '+' } else { '-' }, option.name),
        value => format!("-XX:{}={}", option.name, value.to_string().replace('\n', ";")),
    };
    options(settings).iter().filter(is_set).map(spell).collect::<Vec<_>>().join(" ")
}
