//! `-XX:+TraceBytecodes`. A traced method runs in level 1 code that calls [`step`] before each instruction, so nothing
//! else pays for the flag.

use std::sync::atomic::{AtomicU64, Ordering};

use ijen_abi::Ref;
use ijen_classfile::analysis::Slot;
use ijen_runtime::{TemplateFrame, Thread};

use super::instruction;
use crate::log;

static COUNT: AtomicU64 = AtomicU64::new(0);

/// Prints the frame as the last instruction left it, and the next instruction.
pub fn step(thread: &mut Thread, frame: TemplateFrame, bci: u32) {
    let (method, id) = (frame.method(), thread.id());
    let state = method.flow().state_at(bci);
    let show = |slots: &[Slot], first: usize| {
        let values =
            slots.iter().zip(first as u32..).filter_map(|(&slot, index)| value(thread, slot, frame.slot(index).get()));
        values.collect::<Vec<_>>().join(", ")
    };
    let (locals, stack) = (show(&state.locals, 0), show(&state.stack, state.locals.len()));
    let heading = if bci == 0 { format!("\n[{id}] {}\n", method.external_name()) } else { String::new() };
    let count = COUNT.fetch_add(1, Ordering::Relaxed) + 1;
    log::print(format_args!(
        "{heading}[{id}] {:16}locals [{locals}]  stack [{stack}]\n[{id}] {count:6} {bci:5}  {}",
        "",
        instruction(method, bci)
    ));
}

/// `None` for the second slot of a long or a double.
fn value(thread: &Thread, slot: Slot, bits: u64) -> Option<String> {
    Some(match slot {
        Slot::Second => return None,
        Slot::Dead => "-".into(),
        Slot::Int => (bits as i32).to_string(),
        Slot::Long => format!("{}L", bits as i64),
        Slot::Float => format!("{:?}f", f32::from_bits(bits as u32)),
        Slot::Double => format!("{:?}d", f64::from_bits(bits)),
        // SAFETY: the analysis says that the slot holds a live reference, which is in its low half.
        Slot::Reference => match unsafe { thread.root(Ref(bits as u32)) } {
            None => "null".into(),
            Some(object) if object.class().extends_boot_class("java/lang/String") => {
                format!("{:?}", object.to_rust_string())
            }
            Some(object) => object.class().to_string(),
        },
    })
}
