//! The abstract machine: what each instruction demands of a frame and does to it (JVMS 4.10.1.9).

use super::frame::{BAD_OPERAND, Frame, append};
use super::types::{Type, Types};
use super::{Checked, reject, require};
use crate::analysis::MethodView;
use crate::{BasicType, ClassFile, FieldType, Handler, Instruction, Kind, MethodDescriptor, Opcode, Tag};

pub(super) struct Machine<'t, 'a> {
    pub types: &'t mut Types<'a>,
    /// `None` for the writer, which leaves out the checks that involve other classes.
    pub class: Option<&'t ClassFile<'a>>,
    pub method: MethodView<'t>,
    pool: crate::ConstantPool<'a>,
    pub is_constructor: bool,
    /// `Top` for `void`.
    result: Type,
    pub frame: Frame,
    pub bci: u32,
}

impl<'t, 'a> Machine<'t, 'a> {
    /// A machine at the entry of a method.
    pub fn new(
        types: &'t mut Types<'a>,
        class: Option<&'t ClassFile<'a>>,
        method: MethodView<'a>,
        name: &[u8],
    ) -> Self {
        let (descriptor, is_constructor) = (MethodDescriptor(method.descriptor), name == b"<init>");
        let mut frame = Frame { locals: Vec::with_capacity(16), stack: Vec::with_capacity(8), ..Frame::default() };
        if !method.is_static {
            frame.this_uninitialized = is_constructor && types.this != Type::OBJECT;
            frame.locals.push(if frame.this_uninitialized { Type::UninitializedThis } else { types.this });
        }
        descriptor.parameters().for_each(|parameter| append(&mut frame.locals, types.described(parameter)));
        let result = types.described(descriptor.return_type());
        Machine { types, class, method, pool: method.pool, is_constructor, result, frame, bci: 0 }
    }

    /// The pool with the lifetime of the class, which `method` lacks once it holds inlined code.
    pub fn pool(&self) -> crate::ConstantPool<'a> {
        self.pool
    }

    /// A machine in the same state for other code of the same method.
    pub fn with_code<'c>(&'c mut self, bytecode: &'c [u8], handlers: crate::Table<'c, Handler>) -> Machine<'c, 'a> {
        let method = MethodView { bytecode, handlers, ..self.method };
        let Machine { class, pool, is_constructor, result, .. } = *self;
        Machine { types: self.types, class, method, pool, is_constructor, result, frame: self.frame.clone(), bci: 0 }
    }

    pub fn opcode(&self) -> Opcode {
        Opcode::ALL[usize::from(self.method.bytecode[self.bci as usize])]
    }

    pub fn caught(&mut self, handler: Handler) -> Type {
        if handler.catch_type == 0 { Type::THROWABLE } else { self.types.class_at(handler.catch_type) }
    }

    /// Applies the instruction at `bci`, whose operands have been checked, to the frame.
    pub fn execute(&mut self, instruction: &Instruction) -> Checked {
        use Instruction::*;
        match *instruction {
            ConstNull => self.push(Type::Null),
            Ldc(index) => {
                let constant = self.constant_type(index);
                self.push(constant)
            }
            Load(kind, local) => self.push(self.load(kind, local)?),
            Store(Kind::Reference, local) if matches!(self.frame.stack.last(), Some(Type::ReturnAddress(_))) => {
                self.pop_slot().and_then(|address| self.store(Kind::Reference, local, address))
            }
            Store(kind, local) => self.pop_kind(kind).and_then(|value| self.store(kind, local, value)),
            Increment { local, .. } => self.load(Kind::Int, local).map(drop),
            ArrayLoad(element) => {
                let component = self.pop_indexed_array(element)?;
                self.push(component)
            }
            ArrayStore(element) => {
                self.pop(element.kind().map_or(Type::Top, Type::of))?;
                self.pop_indexed_array(element).map(drop)
            }
            Stack(operation) => self.shuffle(operation),
            Jsr(_) | Ret(_) => reject(format!("Bad instruction: {:x}", self.opcode() as u8)),
            Return(kind) => self.execute_return(kind),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => self.access_field(index),
            Invoke(kind, index) => self.invoke(Some(kind), index),
            InvokeDynamic(index) => self.invoke(None, index),
            New(_) => {
                let fresh = Type::Uninitialized(self.bci as u16);
                // An object left from the last time round a loop must not be initialized along with this one.
                self.frame.replace(fresh, Type::Top);
                self.push(fresh)
            }
            NewArray(element) => self.new_array(1, Type::PrimitiveArray(1, element)),
            NewRefArray(class) => match self.types.class_at(class).array() {
                Some(array) => self.new_array(1, array),
                None if self.types.has_old_rules => reject("Array with too many dimensions"),
                None => reject("Illegal anewarray instruction, array has more than 255 dimensions"),
            },
            NewMultiArray { class, dimensions } => {
                let array = self.types.class_at(class);
                self.new_array(dimensions, array)
            }
            ArrayLength => {
                let array = self.pop_reference()?;
                if array != Type::Null && array.dimensions() == 0 {
                    return self.invalid_operand("Bad type on operand stack in arraylength", array);
                }
                self.push(Type::Int)
            }
            Throw => self.pop(Type::THROWABLE).map(drop),
            CheckCast(class) | InstanceOf(class) => {
                self.pop(Type::OBJECT)?;
                let result = if matches!(instruction, CheckCast(_)) { self.types.class_at(class) } else { Type::Int };
                self.push(result)
            }
            _ => {
                let effect = self.opcode().effect().expect("the remaining instructions have a fixed effect");
                effect.pops.iter().rev().try_for_each(|&kind| self.pop_kind(kind).map(drop))?;
                effect.push.map_or(Ok(()), |kind| self.push(Type::of(kind)))
            }
        }
    }

    #[inline]
    fn pop_kind(&mut self, kind: Kind) -> Checked<Type> {
        if kind == Kind::Reference { self.pop_reference() } else { self.pop(Type::of(kind)) }
    }

    fn constant_type(&mut self, index: u16) -> Type {
        match self.pool.tag(index) {
            Tag::String => Type::STRING,
            Tag::Class => Type::CLASS,
            Tag::MethodHandle => Type::METHOD_HANDLE,
            Tag::MethodType => Type::METHOD_TYPE,
            Tag::Dynamic => self.types.described(FieldType(self.pool.descriptor(index))),
            _ => self.pool.loadable_kind(index).map_or(Type::Top, Type::of),
        }
    }

    /// Pops an index and an array of `element`, and returns what loading from it gives.
    fn pop_indexed_array(&mut self, element: BasicType) -> Checked<Type> {
        self.pop(Type::Int)?;
        let value = element.kind().map(Type::of);
        let array = self.pop_reference()?;
        let component = match (array, element) {
            (Type::Null, BasicType::Reference) => Some(Type::Null),
            (array, BasicType::Reference) => array.component(),
            (Type::Null, _) | (Type::PrimitiveArray(1, BasicType::Boolean), BasicType::Byte) => value,
            (array, _) => value.filter(|_| array == Type::PrimitiveArray(1, element)),
        };
        component.map_or_else(|| self.bad_array(array, element), Ok)
    }

    #[cold]
    fn bad_array(&self, found: Type, element: BasicType) -> Checked<Type> {
        let message = format!("{BAD_OPERAND} in {}", self.opcode().name());
        match element {
            BasicType::Byte => self.invalid_operand(&message, found),
            BasicType::Reference => self.bad_operand(&message, found, "reference type"),
            _ => self.bad_operand(&message, found, &self.types.display(Type::PrimitiveArray(1, element))),
        }
    }

    fn new_array(&mut self, lengths: u8, array: Type) -> Checked {
        (0..lengths).try_for_each(|_| self.pop(Type::Int).map(drop))?;
        self.push(array)
    }

    fn execute_return(&mut self, kind: Option<Kind>) -> Checked {
        let Some(kind) = kind else {
            require(self.result == Type::Top, "Method expects a return value")?;
            let too_early = self.is_constructor && self.frame.this_uninitialized;
            return require(!too_early, "Constructor must call super() or this() before return");
        };
        let value = self.pop_kind(kind)?;
        if self.result == Type::Top {
            return self.bad_operand("Method does not expect a return value", value, "top (from method signature)");
        }
        if self.is_assignable(value, self.result)? {
            return Ok(());
        }
        let expected = format!("{} (from method signature)", self.types.display(self.result));
        self.bad_operand("Bad return type", value, &expected)
    }
}
