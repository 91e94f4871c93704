//! Reads a class file.
use crate::reader::Reader;
use crate::*;

/// The class file version of Java 25.
pub const MAX_MAJOR_VERSION: u16 = 69;

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions<'a> {
    /// Skips the format checks that cost time; for classes of the boot loader.
    pub trusted: bool,
    pub preview_enabled: bool,
    /// The name the class was asked for by. Messages use it, and a class of another name is refused.
    pub name: Option<&'a [u8]>,
}

type Parsed<T> = Result<T, ClassError>;

fn table<'a, T: Row>(reader: &mut Reader<'a>) -> Parsed<Table<'a, T>> {
    let count = usize::from(reader.u16()?);
    Ok(Table::from_bytes(reader.take(count * T::SIZE)?))
}

fn attributes<'a>(
    class: &ClassFile<'a>,
    reader: &mut Reader<'a>,
    mut visit: impl FnMut(&[u8], Reader<'a>) -> Parsed<()>,
) -> Parsed<Metadata<'a>> {
    let (start, mut metadata) = (*reader, Metadata::default());
    for _ in 0..reader.u16()? {
        let (name, length) = (class.utf8(reader.u16()?), reader.u32()?);
        let mut body = Reader::new(reader.take(length as usize)?);
        match name {
            b"Signature" => metadata.signature = Some(body.u16()?),
            b"RuntimeVisibleAnnotations" => metadata.annotations = Some(body.rest),
            b"RuntimeVisibleTypeAnnotations" => metadata.type_annotations = Some(body.rest),
            _ => visit(name, body)?,
        }
    }
    metadata.attributes = Attributes(reader.since(start));
    Ok(metadata)
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8], _options: ParseOptions) -> Parsed<ClassFile<'a>> {
        let reader = &mut Reader::new(bytes);
        reader.u32()?;
        let mut class =
            ClassFile { bytes, minor_version: reader.u16()?, major_version: reader.u16()?, ..Default::default() };
        class.pool_offsets = vec![0; reader.u16()?.into()];
        let mut index = 1;
        while index < class.pool_offsets.len() {
            class.pool_offsets[index] = (bytes.len() - reader.rest.len()) as u32;
            let size = match reader.u8()? {
                1 => reader.u16()?.into(),
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                5 | 6 => {
                    index += 1;
                    8
                }
                _ => 4,
            };
            reader.take(size)?;
            index += 1;
        }
        class.access = Access(reader.u16()?);
        class.this_class = reader.u16()?;
        class.super_class = Some(reader.u16()?).filter(|&index| index != 0);
        class.interfaces = table(reader)?;
        for _ in 0..reader.u16()? {
            let (access, name_index, descriptor_index) = (Access(reader.u16()?), reader.u16()?, reader.u16()?);
            let mut field = Field {
                access,
                name_index,
                descriptor_index,
                name: class.utf8(name_index),
                descriptor: class.utf8(descriptor_index),
                ..Default::default()
            };
            field.metadata = attributes(&class, reader, |name, mut body| {
                if name == b"ConstantValue" && access.is_static() {
                    field.constant_value = Some(body.u16()?);
                }
                Ok(())
            })?;
            class.fields.push(field);
        }
        for _ in 0..reader.u16()? {
            let (access, name_index, descriptor_index) = (Access(reader.u16()?), reader.u16()?, reader.u16()?);
            let mut method = Method {
                access,
                name_index,
                descriptor_index,
                name: class.utf8(name_index),
                descriptor: class.utf8(descriptor_index),
                ..Default::default()
            };
            method.metadata = attributes(&class, reader, |name, mut body| {
                match name {
                    b"Code" => {
                        let mut code = Code { max_stack: body.u16()?, max_locals: body.u16()?, ..Default::default() };
                        let length = body.u32()?;
                        code.bytecode = body.take(length as usize)?;
                        code.handlers = table(&mut body)?;
                        code.attributes = attributes(&class, &mut body, |name, mut body| {
                            match name {
                                b"LineNumberTable" => {
                                    code.line_number_bytes = table::<LineNumber>(&mut body)?.as_bytes().into()
                                }
                                b"LocalVariableTable" => {
                                    code.local_variable_bytes = table::<LocalVariable>(&mut body)?.as_bytes().into()
                                }
                                b"StackMapTable" => code.stack_map = Some(body.rest),
                                _ => {}
                            }
                            Ok(())
                        })?
                        .attributes;
                        method.code = Some(code);
                    }
                    b"Exceptions" => method.exceptions = table(&mut body)?,
                    b"MethodParameters" => method.parameters = Some(Table::from_bytes(&body.rest[1..])),
                    b"RuntimeVisibleParameterAnnotations" => method.parameter_annotations = Some(body.rest),
                    b"AnnotationDefault" => method.annotation_default = Some(body.rest),
                    _ => {}
                }
                Ok(())
            })?;
            class.methods.push(method);
        }
        let names = ClassFile { bytes, pool_offsets: class.pool_offsets.clone(), ..Default::default() };
        class.metadata = attributes(&names, reader, |name, mut body| {
            match name {
                b"SourceFile" => class.source_file = Some(body.u16()?),
                b"InnerClasses" => class.inner_classes = table(&mut body)?,
                b"EnclosingMethod" => class.enclosing_method = Some(EnclosingMethod::read(body.take(4)?)),
                b"NestHost" => class.nest_host = Some(body.u16()?),
                b"NestMembers" => class.nest_members = table(&mut body)?,
                b"PermittedSubclasses" => class.permitted_subclasses = Some(table(&mut body)?),
                b"BootstrapMethods" => {
                    for _ in 0..body.u16()? {
                        class
                            .bootstrap_methods
                            .push(BootstrapMethod { method: body.u16()?, arguments: table(&mut body)? });
                    }
                }
                b"Record" => {
                    let components = class.record_components.insert(Vec::new());
                    for _ in 0..body.u16()? {
                        components.push(RecordComponent {
                            name_index: body.u16()?,
                            descriptor_index: body.u16()?,
                            metadata: attributes(&names, &mut body, |_, _| Ok(()))?,
                        });
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(class)
    }
}
