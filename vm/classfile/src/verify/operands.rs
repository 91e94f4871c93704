//! The static constraints (JVMS 4.9.1): what must hold of an instruction or a handler whatever the frame is.

use super::execute::Machine;
use super::types::Type;
use super::{Checked, Reason, malformed, reject, reject_for, require};
use crate::{Instruction, InvokeKind, Kind, MethodDescriptor, Opcode, Switch, Tag, mutf8, try_decode};

/// Where instructions start.
pub(super) struct Starts(Vec<bool>);

impl Starts {
    #[inline]
    pub fn contains(&self, bci: impl Into<u32>) -> bool {
        self.0.get(bci.into() as usize) == Some(&true)
    }

    pub fn contains_or_ends(&self, bci: u32) -> bool {
        self.contains(bci) || bci as usize == self.0.len()
    }
}

/// HotSpot steps over the opcodes that it uses internally and refuses them only later, which decides the error it gives.
fn private_length(opcode: u8) -> Option<u32> {
    match opcode {
        220 | 232 | 236 | 238 => Some(1),
        224 | 230 | 237 => Some(2),
        203..=219 | 226 | 227 | 231 | 233..=235 => Some(3),
        221..=223 | 225 => Some(4),
        _ => None,
    }
}

impl<'t> Machine<'t, '_> {
    pub fn find_starts(&mut self) -> Checked<Starts> {
        let code = self.method.bytecode;
        let mut starts = vec![false; code.len()];
        while let Some(&byte) = code.get(self.bci as usize) {
            starts[self.bci as usize] = true;
            let fixed = Opcode::from_byte(byte)
                .map_or_else(|| private_length(byte), Opcode::length)
                .map(|length| self.bci + length);
            match fixed.or_else(|| Some(try_decode(code, self.bci)?.1)) {
                Some(next) if next as usize <= code.len() => self.bci = next,
                _ => return reject("Bad instruction"),
            }
        }
        self.bci = 0;
        Ok(Starts(starts))
    }

    pub fn check_handler_table(&mut self, starts: &Starts) -> Checked {
        let (handlers, has_old_rules) = (self.method.handlers, self.types.has_old_rules);
        require(!has_old_rules || handlers.is_empty() || self.method.max_stack > 0, "Stack size too large")?;
        // The order decides which of two faults is reported.
        for row in (0..handlers.len()).map(|row| if has_old_rules { handlers.len() - 1 - row } else { row }) {
            let handler = handlers.get(row);
            if !starts.contains(handler.start) {
                return malformed(format!("Illegal exception table start_pc {}", handler.start));
            }
            if !starts.contains_or_ends(handler.end.into()) {
                return malformed(format!("Illegal exception table end_pc {}", handler.end));
            }
            if !starts.contains(handler.handler) || has_old_rules && handler.handler == 0 {
                return malformed(format!("Illegal exception table handler_pc {}", handler.handler));
            }
            let caught = self.caught(handler);
            if !self.is_assignable(caught, Type::THROWABLE)? {
                return reject(format!(
                    "Catch type is not a subclass of Throwable in exception handler {}",
                    handler.handler
                ));
            }
        }
        Ok(())
    }

    fn version(&self) -> u16 {
        self.class.map_or(u16::MAX, |class| class.major_version)
    }

    #[inline]
    fn check_entry(&self, index: u16, is_valid: bool) -> Checked {
        if is_valid {
            return Ok(());
        }
        let class = self.types.class_name(self.types.this);
        let fault = if (1..self.pool().count()).contains(&index) {
            "type at constant pool entry"
        } else {
            "constant pool index"
        };
        let message = format!("Illegal {fault} {index} in class {}", mutf8::to_str(&class).replace('/', "."));
        reject_for(message, Reason::plain(format!("Constant pool index {index} is invalid")))
    }

    fn class_operand(&mut self, index: u16) -> Checked<Type> {
        self.check_entry(index, self.pool().tag(index) == Tag::Class)?;
        Ok(self.types.class_at(index))
    }

    #[inline]
    pub fn check_local(&self, kind: Kind, local: u16, message: &'static str) -> Checked {
        if usize::from(local) + kind.slots() <= self.method.max_locals.into() {
            return Ok(());
        }
        reject_for(message, Reason::plain(format!("Local index {local} is invalid")))
    }

    /// Decodes the instruction at `bci` and checks its operands, apart from its targets and locals.
    pub fn checked_instruction(&mut self) -> Checked<(Instruction<'t>, u32)> {
        use Instruction::*;

        let Some((instruction, next)) = try_decode(self.method.bytecode, self.bci) else {
            return match self.method.bytecode[self.bci as usize] {
                byte if byte == Opcode::Newarray as u8 => reject("Illegal newarray instruction"),
                byte => reject(format!("Bad instruction: {byte:x}")),
            };
        };
        let pool = self.pool();
        match instruction {
            Ldc(index) => {
                let slots = 1 + usize::from(self.opcode() == Opcode::Ldc2W);
                let is_too_new = pool.tag(index) == Tag::Class && self.version() < 49;
                self.check_entry(index, !is_too_new && pool.loadable_kind(index).map(Kind::slots) == Some(slots))?;
            }
            Switch(switch) => self.check_switch(switch)?,
            GetStatic(index) | PutStatic(index) => self.check_entry(index, pool.tag(index) == Tag::Fieldref)?,
            GetField(index) | PutField(index) => {
                self.check_entry(index, pool.tag(index) == Tag::Fieldref)?;
                let is_class = self.types.class_at(pool.operand(index, 0)).dimensions() == 0;
                require(is_class || self.types.has_old_rules, "Expecting reference to class")?;
            }
            Invoke(kind, index) => self.check_call(Some(kind), index)?,
            InvokeDynamic(index) => self.check_call(None, index)?,
            New(class) => require(self.class_operand(class)?.dimensions() == 0, "Illegal new instruction")?,
            NewRefArray(class) | CheckCast(class) | InstanceOf(class) => _ = self.class_operand(class)?,
            NewMultiArray { class, dimensions } => {
                let fits = (1..=self.class_operand(class)?.dimensions()).contains(&dimensions);
                require(fits, "Illegal dimension in multianewarray instruction")?;
            }
            _ => {}
        }
        Ok((instruction, next))
    }

    fn check_switch(&self, switch: Switch) -> Checked {
        let after_opcode = self.bci as usize + 1;
        let padding = &self.method.bytecode[after_opcode..after_opcode.next_multiple_of(4)];
        let padding_is_free = self.version() >= 51;
        require(
            padding_is_free || padding.iter().all(|&byte| byte == 0),
            "Nonzero padding byte in lookupswitch or tableswitch",
        )?;
        require(switch.cases().map(|case| case.0).is_sorted_by(|one, next| one < next), "Bad lookupswitch instruction")
    }

    fn check_call(&self, kind: Option<InvokeKind>, index: u16) -> Checked {
        let is_valid = match (kind, self.pool().tag(index)) {
            (None, tag) => tag == Tag::InvokeDynamic,
            (Some(InvokeKind::Interface), tag) => tag == Tag::InterfaceMethodref,
            (Some(InvokeKind::Special | InvokeKind::Static), Tag::InterfaceMethodref) => self.version() >= 52,
            (Some(_), tag) => tag == Tag::Methodref,
        };
        self.check_entry(index, is_valid)?;
        let (method, rest) = (self.pool().member_ref(index), &self.method.bytecode[self.bci as usize + 3..]);
        match kind {
            None => require(rest[..2] == [0, 0], "Third and fourth operand bytes of invokedynamic must be zero")?,
            Some(InvokeKind::Interface) => {
                let slots = MethodDescriptor(method.descriptor).parameter_slots() + 1;
                require(usize::from(rest[0]) == slots, "Inconsistent args count operand in invokeinterface")?;
                require(rest[1] == 0, "Fourth operand byte of invokeinterface must be zero")?;
            }
            Some(_) => {}
        }
        let is_construction = kind == Some(InvokeKind::Special) && method.name == b"<init>";
        require(is_construction || !method.name.starts_with(b"<"), "Illegal call to internal method")
    }
}
