//! From a parsed class file to its symbolic form.

use super::{
    Catch, Class, Constant, Dynamic, Error, Field, Handle, InnerClass, Label, Limits, MAX_NESTING, Member, Method, Op,
    Text,
};
use crate::{self as raw, ClassFile, Code, Instruction, Opcode, Table, Tag, stack_map_entries, try_decode};
use std::collections::{BTreeMap, BTreeSet};

impl Class {
    /// Methods keep their limits and frames, and each label is numbered by its index in the code.
    pub fn read(class: &ClassFile) -> Result<Class, Error> {
        let text = |index: u16| Text::from(class.utf8(index));
        let name = |index: u16| Text::from(class.class_name(index));
        let names = |indices: Table<u16>| indices.iter().map(name).collect::<Vec<_>>();
        let present = |index: u16| Some(index).filter(|&index| index != 0);
        let mut reader = Resolver { class, budget: 0 };
        let mut fields = Vec::new();
        for field in &class.fields {
            fields.push(Field {
                access: field.access,
                name: field.name.into(),
                descriptor: field.descriptor.into(),
                value: field.constant_value.map(|index| reader.constant(index, 0)).transpose().map_err(Error)?,
                signature: field.metadata.signature.map(text),
            });
        }
        let mut methods = Vec::new();
        for method in &class.methods {
            let mut read = Method {
                access: method.access,
                name: method.name.into(),
                descriptor: method.descriptor.into(),
                exceptions: names(method.exceptions),
                signature: method.metadata.signature.map(text),
                ..Method::default()
            };
            if let Some(code) = &method.code {
                reader.code(code, &mut read).map_err(|cause| {
                    Error(format!("{}.{}{}: {cause}", name(class.this_class), read.name, read.descriptor))
                })?;
            }
            methods.push(read);
        }
        let inner_class = |row: raw::InnerClass| InnerClass {
            access: row.access,
            inner: name(row.inner),
            outer: present(row.outer).map(name),
            simple_name: present(row.name).map(text),
        };
        let name_and_type = |index| (text(class.pool().operand(index, 0)), text(class.pool().operand(index, 1)));
        let component =
            |component: &raw::RecordComponent| (text(component.name_index), text(component.descriptor_index));
        Ok(Class {
            major_version: class.major_version,
            minor_version: class.minor_version,
            access: class.access,
            name: name(class.this_class),
            superclass: class.super_class.map(name),
            interfaces: names(class.interfaces),
            fields,
            methods,
            source_file: class.source_file.map(text),
            signature: class.metadata.signature.map(text),
            nest_host: class.nest_host.map(name),
            nest_members: names(class.nest_members),
            permitted_subclasses: names(class.permitted_subclasses.unwrap_or_default()),
            inner_classes: class.inner_classes.iter().map(inner_class).collect(),
            enclosing: class.enclosing_method.map(|row| (name(row.class), present(row.method).map(name_and_type))),
            record: class.record_components.as_ref().map(|components| components.iter().map(component).collect()),
        })
    }
}

/// Looks up operands, which no verifier need have seen.
struct Resolver<'a> {
    class: &'a ClassFile<'a>,
    /// How many more constants one instruction may expand to. Shared arguments can make that exponential.
    budget: usize,
}

fn wrong_entry<T>(index: u16) -> Result<T, String> {
    Err(format!("constant pool entry {index} has the wrong type"))
}

impl Resolver<'_> {
    fn class_name(&self, index: u16) -> Result<Text, String> {
        if self.class.pool().tag(index) == Tag::Class {
            Ok(self.class.class_name(index).into())
        } else {
            wrong_entry(index)
        }
    }

    fn member(&self, index: u16) -> Result<Member, String> {
        let pool = self.class.pool();
        let tag @ (Tag::Fieldref | Tag::Methodref | Tag::InterfaceMethodref) = pool.tag(index) else {
            return wrong_entry(index);
        };
        let member = pool.member_ref(index);
        let in_interface = tag == Tag::InterfaceMethodref;
        Ok(Member { in_interface, ..Member::new(pool.class_name(member.class), member.name, member.descriptor) })
    }

    fn handle(&self, index: u16) -> Result<Handle, String> {
        let raw::Constant::MethodHandle { kind, reference } = self.class.pool().get(index) else {
            return wrong_entry(index);
        };
        Ok(Handle { kind, member: self.member(reference)? })
    }

    fn dynamic(&mut self, dynamic: raw::DynamicRef, depth: usize) -> Result<Box<Dynamic>, String> {
        let row = self.class.bootstrap_methods[usize::from(dynamic.bootstrap)];
        self.budget = match self.budget.checked_sub(row.arguments.len()) {
            Some(budget) if depth < MAX_NESTING => budget,
            _ => return Err("a dynamic constant is circular or nested too deeply".into()),
        };
        let arguments = row.arguments.iter().map(|index| self.constant(index, depth + 1)).collect::<Result<_, _>>()?;
        let (name, descriptor) = (dynamic.name.into(), dynamic.descriptor.into());
        Ok(Box::new(Dynamic { name, descriptor, bootstrap: self.handle(row.method)?, arguments }))
    }

    fn constant(&mut self, index: u16, depth: usize) -> Result<Constant, String> {
        Ok(match self.class.pool().get(index) {
            raw::Constant::Integer(value) => Constant::Int(value),
            raw::Constant::Long(value) => Constant::Long(value),
            raw::Constant::Float(value) => Constant::Float(value.to_bits()),
            raw::Constant::Double(value) => Constant::Double(value.to_bits()),
            raw::Constant::String(text) => Constant::String(text.into()),
            raw::Constant::Class(name) => Constant::Class(name.into()),
            raw::Constant::MethodType(descriptor) => Constant::MethodType(descriptor.into()),
            raw::Constant::MethodHandle { .. } => Constant::Handle(Box::new(self.handle(index)?)),
            raw::Constant::Dynamic(dynamic) => Constant::Dynamic(self.dynamic(dynamic, depth)?),
            _ => return wrong_entry(index),
        })
    }

    fn code(&mut self, code: &Code, method: &mut Method) -> Result<(), String> {
        let mut labels = BTreeSet::new();
        let mut label = |bci: u32| {
            labels.insert(bci);
            Label(bci)
        };
        // The lines, the frame and the instruction at each index.
        let mut ops: BTreeMap<u32, Vec<Op>> = BTreeMap::new();
        for row in code.line_numbers().iter() {
            ops.entry(row.start.into()).or_default().push(Op::Line(row.line));
        }
        for entry in code.stack_map.into_iter().flat_map(stack_map_entries) {
            let entry = entry.map_err(|error| error.to_string())?;
            let frame = entry
                .frame
                .try_map(|entry| entry.try_map(|&index| self.class_name(index), |&new| Ok(label(new.into()))))?;
            ops.entry(entry.bci).or_default().push(Op::Frame(Box::new(frame)));
        }
        let mut starts = BTreeSet::from([0]);
        while let Some(bci) = starts.last().copied().filter(|&bci| (bci as usize) < code.bytecode.len()) {
            let (instruction, next) =
                try_decode(code.bytecode, bci).ok_or_else(|| format!("bad instruction at {bci}"))?;
            ops.entry(bci).or_default().push(self.op(&code.bytecode[bci as usize..], instruction, &mut label)?);
            starts.insert(next);
        }
        for row in code.handlers.iter() {
            let class = (row.catch_type != 0).then(|| self.class.class_name(row.catch_type).into());
            let [start, end, handler] = [row.start, row.end, row.handler].map(|bci| label(bci.into()));
            method.catches.push(Catch { class, start, end, handler });
        }
        if let Some(stray) = labels.difference(&starts).next() {
            return Err(format!("no instruction starts at {stray}"));
        }
        labels.into_iter().for_each(|bci| ops.entry(bci).or_default().insert(0, Op::Label(Label(bci))));
        method.code = ops.into_values().flatten().collect();
        method.limits = Some(Limits { stack: code.max_stack, locals: code.max_locals });
        Ok(())
    }

    fn op(
        &mut self,
        bytes: &[u8],
        instruction: Instruction,
        mut label: impl FnMut(u32) -> Label,
    ) -> Result<Op, String> {
        use Instruction::*;
        let wide = bytes[0] == Opcode::Wide as u8;
        let opcode = Opcode::ALL[usize::from(bytes[usize::from(wide)])];
        self.budget = u16::MAX.into();
        Ok(match instruction {
            _ if opcode.length() == Some(1) => Op::Plain(opcode),
            ConstInt(value) => Op::Push(opcode, value as i16),
            Load(_, local) | Store(_, local) | Ret(local) => Op::Local { opcode, local, wide },
            Increment { local, delta } => Op::Increment { local, delta, wide },
            Ldc(index) => Op::Ldc(opcode, self.constant(index, 0)?),
            If(_, to) | IfIntCompare(_, to) | IfRefCompare(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => {
                Op::Jump(opcode, label(to))
            }
            Switch(switch) => {
                let default = label(switch.default);
                let cases = switch.cases().map(|(key, to)| (key, label(to)));
                match switch.low {
                    Some(low) => Op::TableSwitch { low, targets: cases.map(|case| case.1).collect(), default },
                    None => Op::LookupSwitch { cases: cases.collect(), default },
                }
            }
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) | Invoke(_, index) => {
                Op::Member(opcode, self.member(index)?)
            }
            InvokeDynamic(index) => match self.class.pool().get(index) {
                raw::Constant::InvokeDynamic(site) => Op::InvokeDynamic(self.dynamic(site, 0)?),
                _ => return wrong_entry(index),
            },
            New(class) | NewRefArray(class) | CheckCast(class) | InstanceOf(class) => {
                Op::Class(opcode, self.class_name(class)?)
            }
            NewArray(element) => Op::NewArray(element),
            NewMultiArray { class, dimensions } => Op::NewMultiArray(self.class_name(class)?, dimensions),
            _ => Op::Plain(opcode),
        })
    }
}
