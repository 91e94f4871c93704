//! From text to classes. Each line holds one directive or instruction.

use super::tokens::{Parsed, Tokens, integer};
use super::{CLASS_FLAGS, FIELD_FLAGS, FRAME_TYPES, FlagNames, METHOD_FLAGS};
use crate::symbolic::*;
use crate::{Access, BasicType, FrameShape, FrameType, Opcode, ReferenceKind, StackMapFrame};
use rustc_hash::FxHashMap;

/// Parses the classes of a `.jasm` text. An error names its line.
pub fn parse(text: &str) -> Result<Vec<Class>, Error> {
    let mut parser = Parser::default();
    let located = |line: usize, cause: String| Error(format!("line {line}: {cause}"));
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let mut tokens = Tokens::new(line).map_err(|cause| located(number, cause))?;
        if matches!(tokens.peek(), Some("class" | "field" | "method")) {
            parser.labels.finish()?;
        }
        parser.labels.line = number;
        parser.line(&mut tokens).map_err(|cause| located(number, cause))?;
    }
    parser.labels.finish()?;
    Ok(parser.classes)
}

/// What the lines being read belong to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Class,
    Field,
    Method,
}

#[derive(Default)]
struct Parser<'a> {
    classes: Vec<Class>,
    section: Section,
    labels: Labels<'a>,
}

/// The labels of the current method.
#[derive(Default)]
struct Labels<'a> {
    line: usize,
    /// For each name its label and, until it is placed, the line of its first use.
    known: FxHashMap<&'a str, (Label, Option<usize>)>,
}

impl<'a> Labels<'a> {
    fn entry(&mut self, name: &'a str) -> &mut (Label, Option<usize>) {
        let fresh = Label(self.known.len() as u32);
        self.known.entry(name).or_insert((fresh, Some(self.line)))
    }

    fn used(&mut self, tokens: &mut Tokens<'a>) -> Parsed<Label> {
        Ok(self.entry(tokens.word("a label", Some)?).0)
    }

    fn place(&mut self, name: &'a str) -> Parsed<Label> {
        let (label, unplaced) = self.entry(name);
        unplaced.take().map(|_| *label).ok_or_else(|| format!("label `{name}` is placed twice"))
    }

    fn finish(&mut self) -> Result<(), Error> {
        let unplaced = self.known.drain().filter_map(|(name, (_, line))| Some((line?, name))).min();
        unplaced.map_or(Ok(()), |(line, name)| Err(Error(format!("line {line}: label `{name}` is never placed"))))
    }
}

impl<'a> Parser<'a> {
    fn line(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        while let Some(name) = tokens.try_word(|word| word.strip_suffix(':')) {
            let label = self.labels.place(name)?;
            self.method()?.code.push(Op::Label(label));
        }
        if tokens.is_empty() {
            return Ok(());
        }
        let keyword = tokens.word("a directive or an instruction", Some)?;
        if !self.declaration(keyword, tokens)? {
            self.statement(keyword, tokens)?;
        }
        if tokens.is_empty() { Ok(()) } else { tokens.expected("the end of the line") }
    }

    fn method(&mut self) -> Parsed<&mut Method> {
        let method = self.classes.last_mut().and_then(|class| class.methods.last_mut());
        method.filter(|_| self.section == Section::Method).ok_or_else(|| "code must follow a `method` line".into())
    }

    /// Returns whether the line was one that describes a class or starts a member.
    fn declaration(&mut self, keyword: &str, tokens: &mut Tokens) -> Parsed<bool> {
        if keyword == "class" {
            self.classes.push(Class::new(flags(tokens, CLASS_FLAGS), tokens.name()?));
            self.section = Section::Class;
            return Ok(true);
        }
        let class = self.classes.last_mut().ok_or("the text must start with a `class` line")?;
        let pair = |tokens: &mut Tokens| Ok::<_, String>((tokens.name()?, tokens.name()?));
        match keyword {
            "version" => {
                class.major_version = tokens.number()?;
                class.minor_version = if tokens.is_empty() { 0 } else { tokens.number()? };
            }
            "extends" => class.superclass = tokens.name_or("none")?,
            "implements" => class.interfaces.extend(tokens.rest(Tokens::name)?),
            "source" => class.source_file = Some(tokens.name()?),
            "nesthost" => class.nest_host = Some(tokens.name()?),
            "nestmembers" => class.nest_members.extend(tokens.rest(Tokens::name)?),
            "permits" => class.permitted_subclasses.extend(tokens.rest(Tokens::name)?),
            "inner" => class.inner_classes.push(InnerClass {
                access: flags(tokens, CLASS_FLAGS),
                inner: tokens.name()?,
                outer: tokens.name_or("none")?,
                simple_name: tokens.name_or("none")?,
            }),
            "enclosing" => {
                class.enclosing = Some((tokens.name()?, (!tokens.is_empty()).then(|| pair(tokens)).transpose()?))
            }
            "record" => class.record = Some(tokens.rest(pair)?),
            "signature" => {
                *match (self.section, class.fields.last_mut(), class.methods.last_mut()) {
                    (Section::Field, Some(field), _) => &mut field.signature,
                    (Section::Method, _, Some(method)) => &mut method.signature,
                    _ => &mut class.signature,
                } = Some(tokens.name()?);
            }
            "field" => {
                let (access, (name, descriptor)) = (flags(tokens, FIELD_FLAGS), pair(tokens)?);
                let value = tokens.eat("=").then(|| constant(tokens, 0)).transpose()?;
                class.fields.push(Field { access, name, descriptor, value, signature: None });
                self.section = Section::Field;
            }
            "method" => {
                let (access, (name, descriptor)) = (flags(tokens, METHOD_FLAGS), pair(tokens)?);
                class.methods.push(Method { access, name, descriptor, ..Method::default() });
                self.section = Section::Method;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn statement(&mut self, keyword: &str, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let op = match keyword {
            "throws" => {
                self.method()?.exceptions.extend(tokens.rest(Tokens::name)?);
                return Ok(());
            }
            "limits" => {
                let mut limit =
                    |name: &str| if tokens.eat(name) { tokens.number() } else { tokens.expected(&format!("`{name}`")) };
                self.method()?.limits = Some(Limits { stack: limit("stack")?, locals: limit("locals")? });
                return Ok(());
            }
            "catch" => {
                let class = tokens.name_or("any")?;
                let (start, end, handler) =
                    (self.labels.used(tokens)?, self.labels.used(tokens)?, self.labels.used(tokens)?);
                self.method()?.catches.push(Catch { class, start, end, handler });
                return Ok(());
            }
            "line" => Op::Line(tokens.number()?),
            "frame" => Op::Frame(Box::new(self.frame(tokens)?)),
            "bytes" => Op::Raw(tokens.rest(Tokens::number)?),
            "wide" => {
                let opcode = tokens.word("an instruction", Opcode::from_name)?;
                match self.instruction(opcode, tokens)? {
                    Op::Local { opcode, local, .. } => Op::Local { opcode, local, wide: true },
                    Op::Increment { local, delta, .. } => Op::Increment { local, delta, wide: true },
                    _ => return Err(format!("`{}` has no wide form", opcode.name())),
                }
            }
            _ => {
                let opcode =
                    Opcode::from_name(keyword).ok_or_else(|| format!("`{keyword}` is no directive or instruction"))?;
                self.instruction(opcode, tokens)?
            }
        };
        self.method()?.code.push(op);
        Ok(())
    }

    fn instruction(&mut self, opcode: Opcode, tokens: &mut Tokens<'a>) -> Parsed<Op> {
        use Opcode::*;
        let labels = &mut self.labels;
        Ok(match opcode {
            Bipush => Op::Push(opcode, tokens.number::<i8>()?.into()),
            Sipush => Op::Push(opcode, tokens.number()?),
            Ldc | LdcW | Ldc2W => Op::Ldc(opcode, constant(tokens, 0)?),
            Iinc => Op::Increment { local: tokens.number()?, delta: tokens.number()?, wide: false },
            Tableswitch => Op::TableSwitch {
                low: tokens.number()?,
                targets: tokens.until("default", |tokens| labels.used(tokens))?,
                default: labels.used(tokens)?,
            },
            Lookupswitch => Op::LookupSwitch {
                cases: tokens.until("default", |tokens| Ok((tokens.number()?, labels.used(tokens)?)))?,
                default: labels.used(tokens)?,
            },
            Invokedynamic => Op::InvokeDynamic(dynamic(tokens, 0)?),
            New | Anewarray | Checkcast | Instanceof => Op::Class(opcode, tokens.name()?),
            Newarray => {
                let element = |word| BasicType::PRIMITIVES.into_iter().find(|element| element.name() == word);
                Op::NewArray(tokens.word("a primitive type", element)?)
            }
            Multianewarray => Op::NewMultiArray(tokens.name()?, tokens.number()?),
            _ if (Getstatic..=Invokeinterface).contains(&opcode) => {
                Op::Member(opcode, member(tokens, opcode == Invokeinterface)?)
            }
            _ => match opcode.length() {
                Some(2) => Op::Local { opcode, local: tokens.number()?, wide: false },
                Some(3 | 5) => Op::Jump(opcode, labels.used(tokens)?),
                Some(_) => Op::Plain(opcode),
                None => return Err("`wide` cannot be repeated".into()),
            },
        })
    }

    fn frame(&mut self, tokens: &mut Tokens<'a>) -> Parsed<StackMapFrame<FrameType<Text, Label>>> {
        let shape = match tokens.word("`same`, `chop`, `append` or `full`", Some)? {
            "same" => FrameShape::Same,
            "chop" => FrameShape::Chop(tokens.number()?),
            "append" => FrameShape::Append,
            "full" => FrameShape::Full,
            other => return Err(format!("`{other}` is no kind of frame")),
        };
        let mut frame = StackMapFrame { shape, locals: Default::default(), stack: Default::default() };
        let mut in_stack = false;
        while !tokens.is_empty() {
            in_stack |= tokens.eat("stack");
            let plain = |word| FRAME_TYPES.into_iter().zip(FrameType::PLAIN).find(|(name, _)| *name == word);
            let entry = match tokens.try_word(plain) {
                Some((_, plain)) => plain,
                None if tokens.eat("uninitialized") => FrameType::Uninitialized(self.labels.used(tokens)?),
                None => FrameType::Object(tokens.name()?),
            };
            if in_stack { &mut frame.stack } else { &mut frame.locals }.push(entry);
        }
        match (shape, frame.locals.len(), frame.stack.len()) {
            (FrameShape::Same, 0, 0..=1) | (FrameShape::Chop(1..=3), 0, 0) | (FrameShape::Append, 1..=3, 0) => {
                Ok(frame)
            }
            (FrameShape::Full, ..) => Ok(frame),
            _ => Err("only a `full` frame can have that many entries".into()),
        }
    }
}

fn flags(tokens: &mut Tokens, names: &FlagNames) -> Access {
    let flag = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16).ok().map(Access),
        None => names.iter().find(|(name, _)| *name == word).map(|(_, flag)| *flag),
    };
    std::iter::from_fn(|| tokens.try_word(flag)).fold(Access(0), |all, flag| all | flag)
}

fn member(tokens: &mut Tokens, implies_interface: bool) -> Parsed<Member> {
    let in_interface = tokens.eat("interface") || (implies_interface && !tokens.eat("none"));
    Ok(Member { in_interface, ..Member::new(tokens.name()?, tokens.name()?, tokens.name()?) })
}

fn handle(tokens: &mut Tokens) -> Parsed<Handle> {
    let kind =
        |word: &str| (1..).map_while(ReferenceKind::from_byte).find(|kind| kind.name().to_ascii_lowercase() == word);
    let kind = tokens.word("a kind of method handle, such as `invokestatic`", kind)?;
    Ok(Handle { kind, member: member(tokens, kind == ReferenceKind::InvokeInterface)? })
}

fn dynamic(tokens: &mut Tokens, depth: usize) -> Parsed<Box<Dynamic>> {
    if depth == MAX_NESTING {
        return Err(format!("dynamic constants nest more than {MAX_NESTING} deep"));
    }
    let (name, descriptor, bootstrap) = (tokens.name()?, tokens.name()?, handle(tokens)?);
    let arguments = if tokens.eat("[") { tokens.until("]", |tokens| constant(tokens, depth + 1))? } else { Vec::new() };
    Ok(Box::new(Dynamic { name, descriptor, bootstrap, arguments }))
}

fn constant(tokens: &mut Tokens, depth: usize) -> Parsed<Constant> {
    if tokens.peek().is_none() && !tokens.is_empty() {
        return tokens.name().map(Constant::String);
    }
    if let Some(number) = tokens.try_word(number) {
        return Ok(number);
    }
    Ok(match tokens.word("a constant", Some)? {
        "class" => Constant::Class(tokens.name()?),
        "methodtype" => Constant::MethodType(tokens.name()?),
        "handle" => Constant::Handle(Box::new(handle(tokens)?)),
        "dynamic" => Constant::Dynamic(dynamic(tokens, depth)?),
        "floatbits" => Constant::Float(tokens.number()?),
        "doublebits" => Constant::Double(tokens.number::<i64>()? as u64),
        other => return Err(format!("`{other}` is no constant, or does not fit its type")),
    })
}

fn number(word: &str) -> Option<Constant> {
    if let Some(value) = integer(word) {
        let bits = u32::try_from(value).ok().filter(|_| word.starts_with("0x"));
        return bits.map(|bits| bits as i32).or(value.try_into().ok()).map(Constant::Int);
    }
    match word.split_at_checked(word.len() - 1)? {
        (digits, "L") => integer(digits).map(Constant::Long),
        (digits, "f") => digits.parse::<f32>().ok().map(|value| Constant::Float(value.to_bits())),
        (digits, "d") => digits.parse::<f64>().ok().map(|value| Constant::Double(value.to_bits())),
        _ => word.parse::<f64>().ok().filter(|_| word.contains('.')).map(|value| Constant::Double(value.to_bits())),
    }
}
