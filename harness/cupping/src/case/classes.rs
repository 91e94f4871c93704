//! What the harness needs to know about class files.

use ijen_classfile::symbolic::{Class, Hierarchy, Op};
use ijen_classfile::{ClassFile, Code, Opcode, ParseOptions, Tag, mutf8, try_decode};
use regex_lite::Regex;

use crate::case::files::{self, Files};

const ASMTOOLS_HINT: &str = "run `java -jar asmtools.jar jasm FILE` and give cupping the class files";

pub fn parse(bytes: &[u8]) -> Option<ClassFile<'_>> {
    ClassFile::parse(bytes, ParseOptions { preview_enabled: true, ..ParseOptions::default() }).ok()
}

/// The internal name of a well-formed class.
pub fn name(bytes: &[u8]) -> Option<String> {
    Some(mutf8::to_str(parse(bytes)?.name()).into_owned())
}

/// True for a malformed class too: whether a JVM refuses it is worth comparing.
pub fn may_have_main(bytes: &[u8]) -> bool {
    let is_main =
        |name: &[u8], descriptor: &[u8]| name == b"main" && matches!(descriptor, b"([Ljava/lang/String;)V" | b"()V");
    parse(bytes).is_none_or(|class| class.methods.iter().any(|method| is_main(method.name, method.descriptor)))
}

/// Every internal class name that its names, descriptors and strings could hold.
pub fn mentioned_names(bytes: &[u8]) -> Vec<String> {
    let Some(class) = parse(bytes) else { return Vec::new() };
    let pool = class.pool();
    let mut names = Vec::new();
    for index in (1..pool.count()).filter(|&index| pool.tag(index) == Tag::Utf8) {
        let text = mutf8::to_str(pool.utf8(index)).replace('.', "/");
        names.extend(text.split([';', '<']).filter_map(|part| Some(part.split_once('L')?.1.to_owned())));
        names.push(text);
    }
    names
}

/// Each method with code as `Class::name`, overloads once.
pub fn methods(files: &Files) -> Vec<String> {
    let mut names = Vec::new();
    for class in files::with_extension(files, ".class").filter_map(|(_, bytes)| parse(bytes)) {
        let holder = mutf8::to_str(class.name()).replace('/', ".");
        let with_code = class.methods.iter().filter(|method| method.code.is_some());
        names.extend(with_code.map(|method| format!("{holder}::{}", mutf8::to_str(method.name))));
    }
    names.sort();
    names.dedup();
    names
}

/// Each method and field of the class library that the code uses, as `Class.name`.
pub fn library_members(files: &Files) -> Vec<String> {
    let mut members = Vec::new();
    for class in files::with_extension(files, ".class").filter_map(|(_, bytes)| parse(bytes)) {
        let pool = class.pool();
        let is_member =
            |&index: &u16| matches!(pool.tag(index), Tag::Methodref | Tag::InterfaceMethodref | Tag::Fieldref);
        for member in (1..pool.count()).filter(is_member).map(|index| pool.member_ref(index)) {
            let holder = mutf8::to_str(pool.class_name(member.class));
            if !files.contains_key(&format!("{holder}.class")) {
                let holder = holder.rsplit('/').next().unwrap_or(&holder);
                members.push(format!("{holder}.{}", mutf8::to_str(member.name)));
            }
        }
    }
    members
}

/// One instruction, by where its opcode is.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub file: &'a str,
    pub offset: usize,
    pub opcode: Opcode,
}

/// Every instruction of the well-formed classes, up to the first that is malformed in each method.
pub fn sites(files: &Files) -> Vec<Site<'_>> {
    let mut sites = Vec::new();
    for (file, bytes) in files::with_extension(files, ".class") {
        let Some(class) = parse(bytes) else { continue };
        for code in class.methods.iter().filter_map(|method| method.code.as_ref()) {
            let start = code.bytecode.as_ptr().addr() - bytes.as_ptr().addr();
            sites.extend(opcodes(code).map(|(bci, opcode)| Site { file, offset: start + bci, opcode }));
        }
    }
    sites
}

/// Each with its index in the code.
pub fn opcodes(code: &Code) -> impl Iterator<Item = (usize, Opcode)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let bci = next;
        let opcode = Opcode::from_byte(*code.bytecode.get(bci as usize)?)?;
        next = try_decode(code.bytecode, bci)?.1;
        Some((bci as usize, opcode))
    })
}

/// The files with each instruction replaced.
pub fn rewrite(files: &Files, replace: impl Fn(Op) -> Vec<Op>) -> Files {
    edit(files, |class| {
        for method in &mut class.methods {
            method.code = method.code.drain(..).flat_map(&replace).collect();
        }
    })
}

/// The files with each class changed. Limits and frames stay, and so does a file that cannot be rewritten.
pub fn edit(files: &Files, change: impl Fn(&mut Class)) -> Files {
    let edited = |bytes| {
        let mut class = Class::read(&parse(bytes)?).ok()?;
        change(&mut class);
        class.write(&mut Hierarchy(&[])).ok()
    };
    files.iter().map(|(path, bytes)| (path.clone(), edited(bytes).unwrap_or_else(|| bytes.clone()))).collect()
}

/// Only there does a member begin with `Method` or `Field`, and a version have a colon.
fn is_for_asmtools(text: &str) -> bool {
    Regex::new(r"(?m)^[ \ta-z]*(Method|Field)\s+\S+\s*:|\bversion\s+\d+:\d+").unwrap().is_match(text)
}

/// The class files of a text.
pub fn assemble(text: &str) -> Result<Files, String> {
    let explain = |error| match is_for_asmtools(text) {
        true => format!(
            "{error}. This is the syntax of OpenJDK's asmtools, and cupping's .jasm is another: {ASMTOOLS_HINT}"
        ),
        false => format!("{error}"),
    };
    let classes = ijen_classfile::assemble(text).map_err(explain)?;
    Ok(classes.into_iter().map(|(name, bytes)| (format!("{name}.class"), bytes)).collect())
}

/// The text form of a well-formed class.
pub fn disassemble(bytes: &[u8]) -> Option<String> {
    ijen_classfile::disassemble(bytes).ok()
}

/// Everything on the class path that does not come from `javac`. Text takes the place of a class file of that name.
pub fn class_path(sources: &Files) -> Result<Files, String> {
    let mut files = sources.clone();
    files.retain(|path, _| !files::is_source(path));
    files.extend(assembled_from_text(sources)?);
    Ok(files)
}

pub fn assembled_from_text(sources: &Files) -> Result<Files, String> {
    let mut files = Files::new();
    for (path, text) in files::with_extension(sources, ".jasm") {
        files.extend(assemble(&String::from_utf8_lossy(text)).map_err(|error| format!("{path}: {error}"))?);
    }
    Ok(files)
}
