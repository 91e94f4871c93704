//! The VM's `-XX` options, for `HotSpotDiagnosticMXBean`.

use std::fmt;
use std::sync::LazyLock;

use ijen_classfile::BasicType;
use ijen_runtime::errors::ILLEGAL_ARGUMENT;
use ijen_runtime::{BootField, Handle, JResult, Thread, Value};
use parking_lot::Mutex;

use crate::natives::{Natives, natives, nothing};
use crate::{boxes, java, library};

const ORIGIN: &str = "com/sun/management/VMOption$Origin";

#[derive(Clone, PartialEq, Debug)]
pub enum OptionValue {
    Switch(bool),
    /// Wide enough for both signed and unsigned 64-bit options.
    Integer(i128),
    Real(f64),
    Text(String),
}

impl fmt::Display for OptionValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            OptionValue::Switch(is_on) => is_on.fmt(out),
            OptionValue::Integer(number) => number.fmt(out),
            OptionValue::Real(number) => out.pad(&format!("{number:.6}")),
            OptionValue::Text(text) => text.fmt(out),
        }
    }
}

/// Who has set an option.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    Default,
    CommandLine,
    Environment,
    FlagsFile,
    Management,
}

#[derive(Clone, Debug)]
pub struct VmOption {
    pub name: &'static str,
    pub value: OptionValue,
    pub origin: Origin,
    pub is_writable: bool,
    /// What to say if a program changes it, because nothing will come of that.
    pub warning: Option<String>,
}

static OPTIONS: LazyLock<Vec<VmOption>> = LazyLock::new(|| library().introspection.options());
/// What the program has set.
static CHANGES: Mutex<Vec<(&str, OptionValue)>> = Mutex::new(Vec::new());

pub const NATIVES: Natives = natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => nothing,
        "getInternalFlagCount" => |_: &mut Thread| OPTIONS.len() as i32,
        "getAllFlagNames" => all_names,
        "getFlags" => fill_flags,
        "setBooleanValue" => |thread: &mut Thread, name: Handle, is_on: bool| set(thread, name, OptionValue::Switch(is_on)),
        "setLongValue" => |thread: &mut Thread, name: Handle, value: i64| set(thread, name, OptionValue::Integer(value.into())),
        "setDoubleValue" => |thread: &mut Thread, name: Handle, value: f64| set(thread, name, OptionValue::Real(value)),
        "setStringValue" => |thread: &mut Thread, name: Handle, text: Handle| set(thread, name, OptionValue::Text(text.to_rust_string())),
    }
};

fn changed(name: &str) -> Option<OptionValue> {
    CHANGES.lock().iter().find(|(changed, _)| *changed == name).map(|(_, value)| value.clone())
}

/// What the program has set a switch to, if it has.
pub fn changed_switch(name: &str) -> Option<bool> {
    changed(name).map(|value| value == OptionValue::Switch(true))
}

fn find(name: Handle) -> Option<&'static VmOption> {
    let name = name.to_rust_string();
    OPTIONS.iter().find(|option| option.name == name)
}

fn all_names(thread: &mut Thread) -> JResult<Handle> {
    java::strings(thread, &OPTIONS.iter().map(|option| option.name).collect::<Vec<_>>())
}

/// With no names, gives all options. Returns how many there are.
fn fill_flags(thread: &mut Thread, names: Option<Handle>, flags: Handle) -> JResult<i32> {
    let chosen: Vec<&VmOption> = match names {
        Some(names) => (0..names.length()).filter_map(|index| find(names.element(thread, index)?)).collect(),
        None => OPTIONS.iter().collect(),
    };
    for (index, option) in (0..flags.length()).zip(&chosen) {
        thread.scope(|thread| new_flag(thread, option).map(|flag| flags.set_element(index, Some(flag))))?;
    }
    Ok(chosen.len() as i32)
}

fn new_flag(thread: &mut Thread, option: &VmOption) -> JResult<Handle> {
    let (value, origin) =
        changed(option.name).map_or_else(|| (option.value.clone(), option.origin), |value| (value, Origin::Management));
    let value = match value {
        OptionValue::Switch(is_on) => boxes::boxed(thread, BasicType::Boolean, is_on.into())?,
        OptionValue::Integer(number) => boxes::boxed(thread, BasicType::Long, Value::Long(number as i64))?,
        OptionValue::Real(number) => boxes::boxed(thread, BasicType::Double, number.into())?,
        OptionValue::Text(text) => Some(thread.new_string(&text)?),
    };
    let constant = match origin {
        Origin::Default => "DEFAULT",
        Origin::CommandLine => "VM_CREATION",
        Origin::Environment => "ENVIRON_VAR",
        Origin::FlagsFile => "CONFIG_FILE",
        Origin::Management => "MANAGEMENT",
    };
    let constants = java::initialize(thread, ORIGIN)?.get().mirror();
    let origin = constants.get_ref(thread, BootField::new(ORIGIN, constant).offset());
    let name = thread.new_string(option.name)?;
    let is_external = option.is_writable;
    let arguments = [name.into(), value.into(), option.is_writable.into(), is_external.into(), origin.into()];
    let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    java::construct(thread, "com/sun/management/internal/Flag", descriptor, &arguments)
}

/// The library has checked that the option is writable, and that the value is of its type.
fn set(thread: &mut Thread, name: Handle, value: OptionValue) -> JResult<()> {
    let option = find(name).ok_or_else(|| thread.throw(ILLEGAL_ARGUMENT, "Flag does not exist."))?;
    if matches!(value, OptionValue::Integer(..0)) {
        return Err(thread.throw(ILLEGAL_ARGUMENT, format_args!("{} error: value is out of range.", option.name)));
    }
    if let Some(warning) = option.warning.as_ref().filter(|_| value != option.value) {
        ijen_runtime::warn(warning);
    }
    let changes = &mut *CHANGES.lock();
    changes.retain(|(changed, _)| *changed != option.name);
    changes.push((option.name, value));
    Ok(())
}
