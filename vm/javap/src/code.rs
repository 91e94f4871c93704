//! Instructions, the exception table and stack map frames.

use crate::page::{put, say};
use crate::{Error, Printed, Printer};
use ijen_classfile::{
    Code, FrameShape, FrameType, Instruction, Method, MethodDescriptor, Opcode, Switch, stack_map_entries, try_decode,
};

impl<'a> Printer<'a> {
    pub fn code(&mut self, method: &Method<'a>, code: &Code<'a>) -> Printed {
        say!(self, "Code:");
        self.page.depth += 1;
        if self.options.verbose {
            let arguments =
                MethodDescriptor(method.descriptor).parameters().count() + usize::from(!method.access.is_static());
            say!(self, "stack={}, locals={}, args_size={arguments}", code.max_stack, code.max_locals);
        }
        let mut bci = 0;
        while (bci as usize) < code.bytecode.len() {
            let (instruction, next) = try_decode(code.bytecode, bci).ok_or(Error::Malformed("instruction"))?;
            self.instruction(bci, &code.bytecode[bci as usize..], instruction);
            bci = next;
        }
        if !code.handlers.is_empty() {
            say!(self, "Exception table:\n   from    to  target type");
            for row in code.handlers.iter() {
                put!(self, "   {:5} {:5} {:5}   ", row.start, row.end, row.handler);
                if row.catch_type == 0 { say!(self, "any") } else { say!(self, "Class {}", self.value(row.catch_type)) }
            }
        }
        if self.options.verbose {
            self.attributes(code.attributes, None)?;
        } else if self.options.lines {
            for name in ["LineNumberTable", "LocalVariableTable"] {
                code.attributes
                    .find(self.pool, name.as_bytes())
                    .map_or(Ok(()), |body| self.attribute(name, body, None))?;
            }
        }
        self.page.depth -= 1;
        Ok(())
    }

    pub fn instruction(&mut self, bci: u32, bytes: &[u8], instruction: Instruction) {
        use Instruction::*;
        let is_wide = bytes[0] == Opcode::Wide as u8;
        let opcode = Opcode::ALL[usize::from(bytes[usize::from(is_wide)])];
        if is_wide {
            put!(self, "{bci:4}: {:13} ", format!("{}_w", opcode.name()));
        } else if opcode.length() == Some(1) {
            return say!(self, "{bci:4}: {}", opcode.name());
        } else {
            put!(self, "{bci:4}: {:13} ", opcode.name());
        }
        let index = match instruction {
            ConstInt(value) => return say!(self, "{value}"),
            Load(_, local) | Store(_, local) | Ret(local) => return say!(self, "{local}"),
            Increment { local, delta } => return say!(self, "{local}, {delta}"),
            If(_, to) | IfIntCompare(_, to) | IfRefCompare(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => {
                return say!(self, "{}", to as i32);
            }
            NewArray(element) => return say!(self, " {}", element.name()),
            Switch(switch) => return self.switch(switch),
            Ldc(index) => index,
            _ => u16::from_be_bytes([bytes[1], bytes[2]]),
        };
        put!(self, "#{index}");
        if opcode.length() > Some(3) {
            put!(self, ",  {}", bytes[3]);
        }
        self.page.comment();
        say!(self, "{}", self.described(index));
    }

    fn switch(&mut self, switch: Switch) {
        match switch.low {
            Some(low) => say!(self, "{{ // {low} to {}", switch.case(switch.case_count() - 1).0),
            None => say!(self, "{{ // {}", switch.case_count()),
        }
        switch.cases().for_each(|(key, target)| say!(self, "{key:18}: {}", target as i32));
        say!(self, "{:>18}: {}\n      }}", "default", switch.default as i32);
    }

    pub fn stack_map(&mut self, body: &[u8]) -> Printed {
        let entries = stack_map_entries(body).collect::<Result<Vec<_>, _>>()?;
        say!(self, "StackMapTable: number_of_entries = {}", entries.len());
        for entry in entries {
            let kind = match entry.tag {
                0..=63 => "same",
                64..=127 => "same_locals_1_stack_item",
                247 => "same_locals_1_stack_item_frame_extended",
                248..=250 => "chop",
                251 => "same_frame_extended",
                255 => "full_frame",
                _ => "append",
            };
            say!(self, "  frame_type = {} /* {kind} */", entry.tag);
            if entry.tag >= 128 {
                say!(self, "    offset_delta = {}", entry.delta);
            }
            for (label, types) in [("locals", &entry.frame.locals), ("stack", &entry.frame.stack)] {
                if !types.is_empty() || entry.frame.shape == FrameShape::Full {
                    let names: Vec<String> = types.iter().map(|&each| format!(" {}", self.frame_type(each))).collect();
                    say!(self, "    {label} = [{}{}]", names.join(","), if names.is_empty() { "" } else { " " });
                }
            }
        }
        Ok(())
    }

    fn frame_type(&self, entry: FrameType) -> String {
        match entry {
            FrameType::Object(class) => self.described(class).to_string(),
            FrameType::Uninitialized(bci) => format!("uninitialized {bci}"),
            plain => ["top", "int", "float", "double", "long", "null", "this"][usize::from(plain.tag())].into(),
        }
    }
}
