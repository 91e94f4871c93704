//! Instructions whose constants were unresolved when their method was compiled. Each is a jump with the operand stack
//! in its slots. Its first run compiles the instruction on its own and redirects the jump there.

use ijen_abi::region;
use ijen_classfile::decode;
use ijen_runtime::{JResult, MethodRef, Thread};

use super::Level;
use super::source::Constants;
use crate::code::{METHOD_SPACE, record_piece};
use crate::emitter::{Emitter, Source, Value};
use crate::masm::{Address, Masm, Test, Width};
use crate::select::{self, Selected};
use crate::slow_paths::SlowPath;

impl Emitter<Constants> {
    pub(super) fn emit_unresolved_site(&mut self, unless_null: Option<Address>) {
        let (method, bci) = (self.source.method, self.source.bci);
        let (after, end) = (self.masm.label(), self.temporary());
        let link = self.cold(|e| {
            e.masm.load_label(end, after);
            let (depth, level) = (e.stack.floor.into(), e.source.level as i64);
            Constants::record_position(e, 0);
            e.call_stub(SlowPath::LinkSite, &[Value::Reg(end), Value::Constant(depth), Value::Constant(level)]);
        });
        if let Some(operand) = unless_null {
            self.masm.branch(Test::Equal, Width::W32, operand, 0, after);
        }
        self.masm.redirectable_jump(link);
        self.masm.bind(after);
        self.reload_copies();
        let instruction = decode(method.bytecode(), bci).0;
        let (popped, pushed) = method.view().stack_effect(bci, &instruction).expect("a constant has a type");
        self.stack.floor += pushed.map_or(0, |kind| kind.slots() as i32) - popped as i32;
    }
}

/// The address of the code for the instruction at `bci`; `None` when the code space is full.
///
/// # Safety
/// The other arguments are those that the instruction's site passed.
pub unsafe fn link_site(
    thread: &mut Thread,
    method: MethodRef,
    bci: u32,
    end: u32,
    depth: i32,
    level: Level,
) -> JResult<Option<usize>> {
    let Selected { step, arguments } = select::resolve(thread, method, bci)?;
    let mut e = Emitter::new(Constants::new(method, level), 128);
    (e.source.bci, e.source.length, e.source.arguments, e.stack.floor) = (bci, step.length, arguments, depth);
    e.emit(&step);
    e.flush();
    e.masm.jump_to(region::address(end));
    let installed = e.masm.install(&METHOD_SPACE).inspect(|code| record_piece(method, code.range()));
    let address = installed.map(|code| code.address());
    if let Some(address) = address {
        // SAFETY: the site passed the end of its jump.
        unsafe { Masm::redirect_jump(region::address(end), address) };
    }
    Ok(address)
}
