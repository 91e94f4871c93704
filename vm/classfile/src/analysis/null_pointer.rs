//! The text of a `NullPointerException` that the VM threw (JEP 358), worded as HotSpot words it.

use super::MethodView;
use crate::mutf8::to_str;
use crate::{BasicType, Instruction, InvokeKind, Kind, LocalVariable, MethodDescriptor, Opcode, Table};
use crate::{decode, instructions};

/// How many dereferences of an expression are spelled out.
const MAX_DETAIL: u32 = 5;
/// Tracing gives up on methods whose operand stacks add up to more slots than this.
const MAX_TRACED_SLOTS: usize = 1_000_000;
/// Expressions whose indices nest deeper than this are cut short, so that recursion is bounded.
const MAX_NESTING: u32 = 64;

/// Says what the instruction at `bci` could not do, and which expression was null. `None` if it dereferences nothing,
/// as when the program made the exception itself.
pub fn null_pointer_message(method: MethodView, names: Table<LocalVariable>, bci: u32) -> Option<String> {
    let mut printer = Printer { method, names, origins: Vec::new() };
    let instruction = decode(method.bytecode, bci).0;
    let action = printer.failed_action(&instruction)?;
    printer.origins = trace(method, bci);
    // Whatever an instruction dereferences is its deepest operand.
    let depth = method.stack_effect(bci, &instruction)?.0 - 1;
    let Some(expression) = printer.expression(bci, depth, MAX_DETAIL, 0) else { return Some(action) };
    let is_call = matches!(decode(method.bytecode, printer.source(bci, depth)?).0, Instruction::Invoke(..));
    Some(format!("{action} because {}\"{expression}\" is null", if is_call { "the return value of " } else { "" }))
}

#[derive(Clone, Default)]
struct Origins {
    /// For each slot of the operand stack, the instruction that pushed it, unless paths disagree.
    stack: Vec<Option<u32>>,
    /// Which of the first 64 locals have been stored to.
    written: u64,
}

impl Origins {
    fn merge(&mut self, other: &Origins) {
        self.stack.iter_mut().zip(&other.stack).filter(|(ours, theirs)| *ours != *theirs).for_each(|(ours, _)| {
            *ours = None;
        });
        self.written |= other.written;
    }

    fn step(&mut self, method: MethodView, bci: u32, instruction: &Instruction) {
        let pop = |stack: &mut Vec<_>, count: usize| stack.split_off(stack.len().saturating_sub(count));
        match *instruction {
            Instruction::CheckCast(_) => return,
            Instruction::Stack(operation) => {
                let (count, order) = operation.shuffle();
                let popped = pop(&mut self.stack, count);
                return self.stack.extend(order.iter().map(|&index| popped.get(index).copied().flatten()));
            }
            Instruction::Store(kind, local) => {
                self.written |= (if kind.slots() == 2 { 3u64 } else { 1 }).unbounded_shl(local.into());
            }
            _ => {}
        }
        let (popped, pushed) = method.stack_effect(bci, instruction).unwrap_or((0, None));
        pop(&mut self.stack, popped);
        self.stack.extend(std::iter::repeat_n(Some(bci), pushed.map_or(0, Kind::slots)));
    }
}

/// Sweeps the code from the top until a path reaches `goal`. Stopping there, short of a fixpoint, is what decides
/// between `<parameter1>` and `<local1>` in a loop.
fn trace(method: MethodView, goal: u32) -> Vec<Option<Origins>> {
    let mut origins: Vec<Option<Origins>> = vec![None; method.bytecode.len() + 1];
    origins[0] = Some(Origins::default());
    for handler in method.handlers.iter() {
        origins[usize::from(handler.handler)].get_or_insert(Origins { stack: vec![None], written: 0 });
    }
    let (mut traced_slots, mut has_grown) = (0, true);
    while std::mem::take(&mut has_grown) {
        for (bci, instruction) in instructions(method.bytecode) {
            let Some(mut after) = origins[bci as usize].clone() else { continue };
            if bci == goal || traced_slots > MAX_TRACED_SLOTS {
                return origins;
            }
            after.step(method, bci, &instruction);
            traced_slots += after.stack.len() + 1;
            let mut flow_to = |target: u32| match &mut origins[target as usize] {
                Some(known) => known.merge(&after),
                unknown => (*unknown, has_grown) = (Some(after.clone()), true),
            };
            if instruction.falls_through() {
                flow_to(decode(method.bytecode, bci).1);
            }
            instruction.for_each_target(flow_to);
        }
    }
    origins
}

struct Printer<'a> {
    method: MethodView<'a>,
    names: Table<'a, LocalVariable>,
    origins: Vec<Option<Origins>>,
}

impl Printer<'_> {
    fn failed_action(&self, instruction: &Instruction) -> Option<String> {
        let element = |element: BasicType| match element {
            BasicType::Byte => "byte/boolean",
            BasicType::Reference => "object",
            _ => element.name(),
        };
        Some(match *instruction {
            Instruction::ArrayLoad(kind) => format!("Cannot load from {} array", element(kind)),
            Instruction::ArrayStore(kind) => format!("Cannot store to {} array", element(kind)),
            Instruction::ArrayLength => "Cannot read the array length".to_owned(),
            Instruction::Throw => "Cannot throw exception".to_owned(),
            Instruction::MonitorEnter => "Cannot enter synchronized block".to_owned(),
            Instruction::MonitorExit => "Cannot exit synchronized block".to_owned(),
            Instruction::GetField(field) => format!("Cannot read field \"{}\"", self.name(field)),
            Instruction::PutField(field) => format!("Cannot assign field \"{}\"", self.name(field)),
            Instruction::Invoke(kind, callee) if kind != InvokeKind::Static && self.name(callee) != "<init>" => {
                format!("Cannot invoke \"{}\"", self.signature(callee))
            }
            _ => return None,
        })
    }

    /// The instruction that pushed the slot `depth` below the top of the stack at `bci`.
    fn source(&self, bci: u32, depth: usize) -> Option<u32> {
        *self.origins[bci as usize].as_ref()?.stack.iter().nth_back(depth)?
    }

    fn expression(&self, bci: u32, depth: usize, detail: u32, nesting: u32) -> Option<String> {
        let source = self.source(bci, depth).filter(|_| detail > 0 && nesting < MAX_NESTING)?;
        let operand = |depth, detail| self.expression(source, depth, detail, nesting + 1);
        Some(match decode(self.method.bytecode, source).0 {
            Instruction::ConstNull => "null".to_owned(),
            Instruction::ConstInt(value) if self.method.bytecode[source as usize] == Opcode::Sipush as u8 => {
                (value as u16).to_string()
            }
            Instruction::ConstInt(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, local) => {
                let written = self.origins[bci as usize].as_ref()?.written;
                self.local(source, local, local < 64 && written >> local & 1 == 0)
            }
            Instruction::ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let (array, index) = (operand(1, detail - 1), operand(0, detail));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(field) => self.qualified_name(field),
            Instruction::GetField(field) => {
                operand(0, detail - 1).map_or(String::new(), |holder| holder + ".") + &self.name(field)
            }
            Instruction::Invoke(_, callee) => self.signature(callee),
            _ => return None,
        })
    }

    fn local(&self, bci: u32, local: u16, is_unchanged: bool) -> String {
        let is_in_scope = |row: &LocalVariable| {
            row.slot == local && (u32::from(row.start)..=u32::from(row.start) + u32::from(row.length)).contains(&bci)
        };
        if let Some(row) = self.names.iter().find(is_in_scope) {
            return to_str(self.method.pool.utf8(row.name)).into_owned();
        }
        let mut end = usize::from(!self.method.is_static);
        if is_unchanged && usize::from(local) < end {
            return "this".to_owned();
        }
        let parameter = MethodDescriptor(self.method.descriptor).parameters().position(|parameter| {
            end += parameter.basic_type().slots();
            usize::from(local) < end
        });
        match parameter {
            Some(index) if is_unchanged => format!("<parameter{}>", index + 1),
            _ => format!("<local{local}>"),
        }
    }

    fn name(&self, member: u16) -> String {
        to_str(self.method.pool.member_ref(member).name).into_owned()
    }

    fn qualified_name(&self, member: u16) -> String {
        let class = to_str(self.method.pool.class_name(self.method.pool.member_ref(member).class)).replace('/', ".");
        let is_well_known = matches!(class.as_str(), "java.lang.Object" | "java.lang.String");
        format!("{}.{}", if is_well_known { &class["java.lang.".len()..] } else { &class }, self.name(member))
    }

    fn signature(&self, callee: u16) -> String {
        let parameters = MethodDescriptor(self.method.pool.descriptor(callee)).parameters().map(|parameter| {
            let name = parameter.source_name();
            // By prefix, so `StringBuilder` loses its package too.
            let is_well_known = name.starts_with("java.lang.Object") || name.starts_with("java.lang.String");
            if is_well_known { name["java.lang.".len()..].to_owned() } else { name }
        });
        format!("{}({})", self.qualified_name(callee), parameters.collect::<Vec<_>>().join(", "))
    }
}
