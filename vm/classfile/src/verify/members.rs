//! The instructions that name a field or a method, with the rules for constructors and protected members.

use super::execute::Machine;
use super::types::Type;
use super::{Checked, reject, require};
use crate::{FieldType, Instruction, InvokeKind, MemberRef, MethodDescriptor, Opcode, Tag, try_decode};
use smallvec::SmallVec;

impl Machine<'_, '_> {
    pub fn access_field(&mut self, index: u16) -> Checked {
        let field = self.pool().member_ref(index);
        let value = self.types.described(FieldType(field.descriptor));
        let opcode = self.opcode();
        let writes = matches!(opcode, Opcode::Putstatic | Opcode::Putfield);
        if writes {
            self.pop(value)?;
        }
        if matches!(opcode, Opcode::Getfield | Opcode::Putfield) {
            let owner = self.types.class_at(field.class);
            // A constructor may set its own class's fields before it calls another constructor.
            if writes && self.frame.stack.last() == Some(&Type::UninitializedThis) && self.declares(owner, field) {
                self.frame.stack.pop();
            } else {
                let object = self.pop(owner)?;
                self.check_protected(owner, field, object)?;
            }
        }
        if writes { Ok(()) } else { self.push(value) }
    }

    fn declares(&self, owner: Type, field: MemberRef) -> bool {
        let matches = |own: &crate::Field| own.name == field.name && own.descriptor == field.descriptor;
        owner == self.types.this && self.class.is_none_or(|class| class.fields.iter().any(matches))
    }

    /// A protected member inherited from another package may be used only through this class (JVMS 4.10.1.8).
    fn check_protected(&mut self, owner: Type, member: MemberRef, object: Type) -> Checked {
        if self.class.is_none() || object == self.types.this || !self.types.is_superclass(owner)? {
            return Ok(());
        }
        let owner_name = self.pool().class_name(member.class);
        if !self.types.classes.is_protected_elsewhere(owner_name, member.name, member.descriptor)? {
            return Ok(());
        }
        let clones_array = owner == Type::OBJECT && object.dimensions() > 0 && member.name == b"clone";
        // `Object` passes for any interface elsewhere, which here would open up its protected methods.
        if clones_array || (object != Type::OBJECT && self.is_assignable(object, self.types.this)?) {
            return Ok(());
        }
        match member.name {
            b"<init>" => reject("Bad access to protected <init> method"),
            _ => reject(format!("Bad access to protected data in {}", self.opcode().name())),
        }
    }

    /// `kind` is `None` for `invokedynamic`.
    pub fn invoke(&mut self, kind: Option<InvokeKind>, index: u16) -> Checked {
        let method = self.pool().member_ref(index);
        let descriptor = MethodDescriptor(method.descriptor);
        let is_constructor = method.name == b"<init>";
        if kind == Some(InvokeKind::Special) && !is_constructor && !self.types.has_old_rules {
            self.check_special_owner(method)?;
        }
        let parameters: SmallVec<[Type; 8]> = descriptor.parameters().map(|each| self.types.described(each)).collect();
        parameters.iter().rev().try_for_each(|&parameter| self.pop(parameter).map(drop))?;
        match kind {
            None | Some(InvokeKind::Static) => {}
            Some(InvokeKind::Special) if is_constructor => self.construct(method)?,
            Some(InvokeKind::Special) => _ = self.pop(self.types.this)?,
            Some(InvokeKind::Virtual | InvokeKind::Interface) => {
                let owner = self.types.class_at(method.class);
                let receiver = self.pop(owner)?;
                if kind == Some(InvokeKind::Virtual) {
                    self.check_protected(owner, method, receiver)?;
                }
            }
        }
        match self.types.described(descriptor.return_type()) {
            Type::Top => Ok(()),
            result => self.push(result),
        }
    }

    /// What the old rules ask of every `invokespecial`, reachable or not.
    pub fn check_nonvirtual_call(&mut self, index: u16) -> Checked {
        let method = self.pool().member_ref(index);
        let owner = self.types.class_at(method.class);
        let is_legal = method.name == b"<init>" || owner == self.types.this || self.types.is_superclass(owner)?;
        require(is_legal, "Illegal use of nonvirtual function call")
    }

    fn check_special_owner(&mut self, method: MemberRef) -> Checked {
        let Some(class) = self.class else { return Ok(()) };
        let owner = self.types.class_at(method.class);
        let is_direct = owner == self.types.this
            || Some(owner) == self.types.superclass
            || class.interfaces.iter().any(|interface| self.types.class_at(interface) == owner);
        if is_direct {
            return Ok(());
        }
        require(
            self.is_assignable(self.types.this, owner)?,
            "Bad invokespecial instruction: current class isn't assignable to reference class.",
        )?;
        require(
            self.types.is_superclass(owner)?,
            "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface.",
        )
    }

    fn construct(&mut self, constructor: MemberRef) -> Checked {
        let owner = self.types.class_at(constructor.class);
        let receiver = self.pop_reference()?;
        let initialized = match receiver {
            Type::UninitializedThis => {
                require(owner == self.types.this || Some(owner) == self.types.superclass, "Bad <init> method call")?;
                self.frame.this_uninitialized = false;
                self.types.this
            }
            Type::Uninitialized(bci) => {
                let class = match try_decode(self.method.bytecode, bci.into()) {
                    Some((Instruction::New(class), _)) if self.pool().tag(class) == Tag::Class => class,
                    _ => return reject("Expecting new instruction"),
                };
                require(self.types.class_at(class) == owner, "Call to wrong <init> method")?;
                self.check_protected(owner, constructor, owner)?;
                owner
            }
            _ => return reject("Bad operand type when invoking <init>"),
        };
        self.frame.replace(receiver, initialized);
        Ok(())
    }

    /// Whether an instruction changes the type of an object, so that handlers see the locals both before and after it.
    pub fn initializes(&self, instruction: &Instruction) -> bool {
        matches!(*instruction, Instruction::Invoke(InvokeKind::Special, index) if self.pool().member_ref(index).name == b"<init>")
    }
}
