//! Walks a list of attributes: which ones count where, from which version on, and which may not be repeated.

use super::{Parsed, Parser, ensure, format_error};
use crate::reader::{Reader, Truncated};
use crate::{Attributes, ClassError, Metadata, Tag};

/// What a list of attributes belongs to.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Class = 1,
    Field = 2,
    StaticField = 4,
    Method = 8,
    Code = 16,
    RecordComponent = 32,
}

impl Owner {
    fn bad_name(self) -> &'static str {
        match self {
            Owner::Class => "Attribute name has bad constant pool index",
            Owner::RecordComponent => "Invalid Record attribute name index",
            Owner::Field | Owner::StaticField => "Invalid field attribute index",
            Owner::Method => "Invalid method attribute name index",
            Owner::Code => "Invalid code attribute name index",
        }
    }
}

const CLASS: u8 = Owner::Class as u8;
const METHOD: u8 = Owner::Method as u8;
const CODE: u8 = Owner::Code as u8;
const MEMBER_OR_CLASS: u8 = CLASS | METHOD | Owner::Field as u8 | Owner::StaticField as u8;
const DECLARATION: u8 = MEMBER_OR_CLASS | Owner::RecordComponent as u8;

macro_rules! known_attributes {
    ($($name:ident $text:literal: $owners:expr, $version:literal, $repeats:literal;)*) => {
        /// The attributes that a VM recognizes.
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Known {
            $($name),*
        }

        /// An attribute with its owners, the version that introduced it and whether it may be repeated.
        #[inline]
        fn look_up(name: &[u8]) -> Option<(Known, u8, u16, bool)> {
            match name {
                $($text => Some((Known::$name, $owners, $version, $repeats)),)*
                _ => None,
            }
        }
    };
}

known_attributes! {
    Code b"Code": METHOD, 45, false;
    LineNumberTable b"LineNumberTable": CODE, 45, true;
    LocalVariableTable b"LocalVariableTable": CODE, 45, true;
    LocalVariableTypeTable b"LocalVariableTypeTable": CODE, 49, true;
    StackMapTable b"StackMapTable": CODE, 50, false;
    ConstantValue b"ConstantValue": Owner::StaticField as u8, 45, false;
    Exceptions b"Exceptions": METHOD, 45, false;
    MethodParameters b"MethodParameters": METHOD, 45, false;
    Synthetic b"Synthetic": MEMBER_OR_CLASS, 45, true;
    Deprecated b"Deprecated": MEMBER_OR_CLASS, 45, true;
    Signature b"Signature": DECLARATION, 49, false;
    RuntimeVisibleAnnotations b"RuntimeVisibleAnnotations": DECLARATION, 49, false;
    RuntimeInvisibleAnnotations b"RuntimeInvisibleAnnotations": DECLARATION, 49, false;
    RuntimeVisibleTypeAnnotations b"RuntimeVisibleTypeAnnotations": DECLARATION, 49, false;
    RuntimeInvisibleTypeAnnotations b"RuntimeInvisibleTypeAnnotations": DECLARATION, 49, false;
    RuntimeVisibleParameterAnnotations b"RuntimeVisibleParameterAnnotations": METHOD, 49, false;
    RuntimeInvisibleParameterAnnotations b"RuntimeInvisibleParameterAnnotations": METHOD, 49, false;
    AnnotationDefault b"AnnotationDefault": METHOD, 49, false;
    SourceFile b"SourceFile": CLASS, 45, false;
    SourceDebugExtension b"SourceDebugExtension": CLASS, 45, false;
    InnerClasses b"InnerClasses": CLASS, 45, false;
    EnclosingMethod b"EnclosingMethod": CLASS, 49, false;
    BootstrapMethods b"BootstrapMethods": CLASS, 51, false;
    NestHost b"NestHost": CLASS, 55, false;
    NestMembers b"NestMembers": CLASS, 55, false;
    Record b"Record": CLASS, 60, false;
    PermittedSubclasses b"PermittedSubclasses": CLASS, 61, false;
}

impl Known {
    fn fixed_length(self) -> Option<u32> {
        match self {
            Known::Synthetic | Known::Deprecated => Some(0),
            Known::ConstantValue | Known::Signature | Known::SourceFile | Known::NestHost => Some(2),
            Known::EnclosingMethod => Some(4),
            _ => None,
        }
    }

    /// Whether the contents are read to their own end before the stated length is compared with them.
    fn is_measured_afterwards(self) -> bool {
        matches!(
            self,
            Known::Code | Known::Exceptions | Known::NestMembers | Known::PermittedSubclasses | Known::Record
        )
    }
}

impl<'a> Parser<'a, '_> {
    #[cold]
    fn wrong_length(&self, known: Known, owner: Owner, length: u32) -> ClassError {
        use Known::*;
        let message = match (known, owner) {
            (Code, _) => "Code segment has wrong length".to_owned(),
            (BootstrapMethods, _) => "Bad length on BootstrapMethods".to_owned(),
            (LocalVariableTable | LocalVariableTypeTable, _) => format!("{known:?} has wrong length"),
            (SourceFile | InnerClasses | NestHost | NestMembers | PermittedSubclasses, _) => {
                format!("Wrong {known:?} attribute length")
            }
            (EnclosingMethod | Signature, Owner::Class) => format!("Wrong {known:?} attribute length {length}"),
            (Signature, Owner::Method) => format!("Invalid Signature attribute length {length}"),
            (Signature, Owner::RecordComponent) => {
                format!("Invalid Signature attribute length {length} in Record component")
            }
            (Signature, _) => format!("Wrong size {length} for field's Signature attribute"),
            (MethodParameters, _) => {
                return format_error(format!(
                    "Invalid MethodParameters method attribute length {length} in class file"
                ));
            }
            (Synthetic | Deprecated, Owner::Class) => format!("Invalid {known:?} classfile attribute length {length}"),
            (Synthetic | Deprecated, Owner::Method) => format!("Invalid {known:?} method attribute length {length}"),
            (Synthetic | Deprecated | ConstantValue, _) => format!("Invalid {known:?} field attribute length {length}"),
            _ => format!("{known:?} attribute has wrong length"),
        };
        self.malformed(format_args!("{message}"))
    }

    #[cold]
    fn repeated(&self, known: Known, owner: Owner) -> ClassError {
        let place = match (known, owner) {
            (Known::ConstantValue, _) => return self.malformed(format_args!("Duplicate ConstantValue attribute")),
            (Known::Code | Known::Exceptions | Known::MethodParameters, _) | (_, Owner::Class | Owner::Code) => "",
            (_, Owner::Field | Owner::StaticField) => " for field",
            (_, Owner::Method) => " for method",
            (_, Owner::RecordComponent) => " for Record component",
        };
        self.malformed(format_args!("Multiple {known:?} attributes{place}"))
    }

    /// Collects the attributes that all declarations share and hands the other known ones to `visit`, which must
    /// consume the whole body. Also says whether there is a `Synthetic` attribute.
    pub(super) fn attributes(
        &mut self,
        reader: &mut Reader<'a>,
        owner: Owner,
        mut visit: impl FnMut(&mut Self, Known, &mut Reader<'a>) -> Parsed,
    ) -> Parsed<(Metadata<'a>, bool)> {
        let (start, mut metadata, mut seen) = (*reader, Metadata::default(), 0u32);
        for _ in 0..reader.u16()? {
            let (name, length) = (reader.u16()?, reader.u32()?);
            ensure!(self, self.is(name, Tag::Utf8), "{} {name}", owner.bad_name());
            let counts =
                |&(_, owners, version, _): &(Known, u8, u16, bool)| owners & owner as u8 != 0 && self.since(version);
            let Some((known, _, _, repeats)) = look_up(self.class.pool().utf8(name)).filter(counts) else {
                reader.take(length as usize)?;
                continue;
            };
            if !repeats && seen & 1 << known as u32 != 0 {
                return Err(self.repeated(known, owner));
            }
            if known.fixed_length().is_some_and(|fixed| fixed != length) {
                return Err(self.wrong_length(known, owner, length));
            }
            seen |= 1 << known as u32;
            if known.is_measured_afterwards() {
                let body = *reader;
                visit(self, known, reader)?;
                if reader.since(body).len() != length as usize {
                    return Err(self.wrong_length(known, owner, length));
                }
                continue;
            }
            let body = &mut Reader::new(reader.take(length as usize).map_err(|truncated| match known {
                Known::LineNumberTable | Known::LocalVariableTable | Known::LocalVariableTypeTable => {
                    self.wrong_length(known, owner, length)
                }
                _ => truncated.into(),
            })?);
            match known {
                Known::Signature => {
                    let index = body.u16()?;
                    let is_text = self.is(index, Tag::Utf8);
                    if matches!(owner, Owner::Class) {
                        ensure!(self, is_text, "Invalid constant pool index {index} in Signature attribute");
                    }
                    ensure!(self, is_text, "Invalid Signature attribute at constant pool index {index}");
                    metadata.signature = Some(index);
                }
                Known::RuntimeVisibleAnnotations => metadata.annotations = Some(body.take_rest()),
                Known::RuntimeVisibleTypeAnnotations => metadata.type_annotations = Some(body.take_rest()),
                Known::RuntimeInvisibleAnnotations
                | Known::RuntimeInvisibleTypeAnnotations
                | Known::RuntimeInvisibleParameterAnnotations
                | Known::SourceDebugExtension => _ = body.take_rest(),
                Known::Synthetic | Known::Deprecated => {}
                _ => visit(self, known, body).map_err(|error| {
                    if error == Truncated.into() { self.wrong_length(known, owner, length) } else { error }
                })?,
            }
            if !body.rest.is_empty() {
                return Err(self.wrong_length(known, owner, length));
            }
        }
        metadata.attributes = Attributes(reader.since(start));
        Ok((metadata, seen & 1 << Known::Synthetic as u32 != 0 && !self.for_display))
    }
}
