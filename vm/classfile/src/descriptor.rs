//! Field and method descriptors (JVMS 4.3), and the types they name.

/// A type as descriptors distinguish it. The values of the primitives are those of `newarray`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum BasicType {
    Boolean = 4,
    Char = 5,
    Float = 6,
    Double = 7,
    Byte = 8,
    Short = 9,
    Int = 10,
    Long = 11,
    /// An object or an array.
    Reference = 12,
    Void = 14,
}

/// A type as the operand stack distinguishes it (JVMS 2.11.1), in the order of the typed opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    pub const ALL: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];

    /// How many locals or stack slots a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        if matches!(self, Kind::Long | Kind::Double) { 2 } else { 1 }
    }

    pub const fn is_floating(self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }

    pub const fn basic_type(self) -> BasicType {
        [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double, BasicType::Reference][self as usize]
    }
}

impl BasicType {
    /// The primitive types, in the order of their `newarray` codes.
    pub const PRIMITIVES: [BasicType; 8] =
        [Self::Boolean, Self::Char, Self::Float, Self::Double, Self::Byte, Self::Short, Self::Int, Self::Long];

    /// The type of a descriptor that starts with `letter`.
    #[inline]
    pub const fn from_letter(letter: u8) -> Option<BasicType> {
        Some(match letter {
            b'Z' => Self::Boolean,
            b'C' => Self::Char,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'B' => Self::Byte,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'L' | b'[' => Self::Reference,
            b'V' => Self::Void,
            _ => return None,
        })
    }

    /// The type of a valid field or return descriptor.
    #[inline]
    pub fn of(descriptor: &[u8]) -> BasicType {
        Self::from_letter(descriptor[0]).expect("a valid descriptor")
    }

    /// The element type that a `newarray` operand names.
    pub fn from_array_code(code: u8) -> Option<BasicType> {
        Self::PRIMITIVES.get(usize::from(code.wrapping_sub(4))).copied()
    }

    pub const fn letter(self) -> u8 {
        b"ZCFDBSIJL[V"[self as usize - 4]
    }

    /// The keyword in Java source; `reference` for objects and arrays.
    pub const fn name(self) -> &'static str {
        ["boolean", "char", "float", "double", "byte", "short", "int", "long", "reference", "", "void"]
            [self as usize - 4]
    }

    /// What a value of this type is on the operand stack; `None` for `void`.
    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        match self {
            Self::Boolean | Self::Char | Self::Byte | Self::Short | Self::Int => Some(Kind::Int),
            Self::Long => Some(Kind::Long),
            Self::Float => Some(Kind::Float),
            Self::Double => Some(Kind::Double),
            Self::Reference => Some(Kind::Reference),
            Self::Void => None,
        }
    }

    #[inline]
    pub const fn slots(self) -> usize {
        match self.kind() {
            Some(kind) => kind.slots(),
            None => 0,
        }
    }

    /// Bytes in a field or an array element. References are 32 bits wide.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float | Self::Reference => 4,
            Self::Long | Self::Double => 8,
        }
    }
}

/// A valid field descriptor, or `V` as a return type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldType<'a>(pub &'a [u8]);

impl<'a> FieldType<'a> {
    #[inline]
    pub fn basic_type(self) -> BasicType {
        BasicType::of(self.0)
    }

    /// The kind of a type that is not `void`.
    #[inline]
    pub fn kind(self) -> Kind {
        self.basic_type().kind().expect("void has no values")
    }

    /// The name that a `Class` constant would hold: `java/lang/String`, `[I`. `None` for primitives.
    pub fn class_name(self) -> Option<&'a [u8]> {
        match self.0 {
            [b'L', name @ .., b';'] => Some(name),
            [b'[', ..] => Some(self.0),
            _ => None,
        }
    }

    /// The component type of an array.
    pub fn component(self) -> Option<FieldType<'a>> {
        self.0.strip_prefix(b"[").map(FieldType)
    }

    pub fn dimensions(self) -> usize {
        self.0.iter().take_while(|&&byte| byte == b'[').count()
    }

    /// As written in Java source: `java.lang.String[]`.
    pub fn source_name(self) -> String {
        let element = FieldType(&self.0[self.dimensions()..]);
        let name = match element.class_name() {
            Some(name) => crate::mutf8::to_str(name).replace('/', "."),
            None => element.basic_type().name().to_owned(),
        };
        name + &"[]".repeat(self.dimensions())
    }
}

/// A valid method descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodDescriptor<'a>(pub &'a [u8]);

impl<'a> MethodDescriptor<'a> {
    /// As Java source would declare a method of this name: `int m(java.lang.String)`.
    pub fn as_in_source(self, name: &str) -> String {
        let parameters: Vec<String> = self.parameters().map(FieldType::source_name).collect();
        format!("{} {name}({})", self.return_type().source_name(), parameters.join(", "))
    }

    #[inline]
    pub fn parameters(self) -> Parameters<'a> {
        Parameters(&self.0[1..])
    }

    /// The slots that the parameters take, without a receiver.
    #[inline]
    pub fn parameter_slots(self) -> usize {
        self.parameters().map(|parameter| 1 + usize::from(matches!(parameter.0[0], b'J' | b'D'))).sum()
    }

    #[inline]
    pub fn return_type(self) -> FieldType<'a> {
        // A class name may contain `)`, so the parameters have to be walked.
        let mut parameters = self.parameters();
        while parameters.next().is_some() {}
        FieldType(&parameters.0[1..])
    }
}

/// The parameter types of a method, left to right.
#[derive(Clone, Debug)]
pub struct Parameters<'a>(&'a [u8]);

impl<'a> Iterator for Parameters<'a> {
    type Item = FieldType<'a>;

    #[inline]
    fn next(&mut self) -> Option<FieldType<'a>> {
        let mut last = FieldType(self.0).dimensions();
        match self.0[last] {
            b')' => return None,
            b'L' => last += self.0[last..].iter().position(|&byte| byte == b';')?,
            _ => {}
        }
        let (parameter, rest) = self.0.split_at(last + 1);
        self.0 = rest;
        Some(FieldType(parameter))
    }
}
