//! Statements of one program, run in the middle of another on that one's values.

use ijen_classfile::symbolic::{Class, Op};
use ijen_classfile::{Access, Kind, Opcode};

use super::body::Body;
use super::code::{self, load, store};
use super::mutations::Attempt;
use crate::build::Program;
use crate::case::classes;
use crate::case::files::{self, Files};

/// A mutant takes in no donor that would make it larger than this.
const MOST_BYTES: usize = 128 << 10;

/// The classes that spliced statements need: those of their program, open to all and under names that the host lacks.
pub struct Donor {
    pub files: Files,
}

impl Donor {
    pub fn new(program: &Program, host: &Program, seed: u64) -> Option<Donor> {
        let size: usize = program.files.values().chain(host.files.values()).map(Vec::len).sum();
        let has_what_it_needs = program.settings.flags.iter().all(|flag| host.settings.flags.contains(flag));
        if size > MOST_BYTES || !has_what_it_needs || super::is_fragile(&program.files) {
            return None;
        }
        let name = program.main.rsplit('.').next()?;
        let mut files = Files::new();
        for (path, bytes) in files::with_extension(&program.files, ".class") {
            if path != format!("{}.class", code::SUPPORT) {
                let text = classes::disassemble(bytes)?.replace(name, &format!("{name}{}", seed % 1000));
                files.extend(classes::assemble(&text).ok()?);
            }
        }
        files.keys().all(|path| !host.files.contains_key(path)).then(|| Donor { files: classes::edit(&files, open) })
    }
}

fn open(class: &mut Class) {
    let public =
        |access: &mut Access| access.0 = access.0 & !(Access::PRIVATE | Access::PROTECTED).0 | Access::PUBLIC.0;
    public(&mut class.access);
    class.fields.iter_mut().for_each(|field| public(&mut field.access));
    class
        .methods
        .iter_mut()
        .filter(|method| *method.name != *b"<clinit>")
        .for_each(|method| public(&mut method.access));
}

/// The statements get locals of their own. Those that they read start as copies of the host's, and what they leave in
/// them is observed.
pub fn splice(Attempt { body, random, focus, donor }: &mut Attempt) -> Option<()> {
    let (path, method) = super::choose_method(&donor.as_ref()?.files, random)?;
    let file = classes::parse(&donor.as_ref()?.files[&path])?;
    let source = Body::of(&file, &Class::read(&file).ok()?, method)?;
    let anywhere = random.below(1000);
    let region = source.region(random, anywhere).filter(|region| source.is_closed(region))?;
    let mut statements: Vec<Op> = source.copy(&region, || body.label()).into_iter().map(code::spelled_out).collect();

    let point = body.point(random, *focus, |point, _| point.top.is_none())?;
    let (available, offset) = (body.live_locals(&point), body.add_locals(source.locals())?);
    let mut used = Vec::new();
    for local in statements.iter_mut().filter_map(code::local_of) {
        used.push(*local);
        *local += offset;
    }
    let mut ops = Vec::new();
    for (local, kind) in source.live_locals(&region.start).into_iter().filter(|(local, _)| used.contains(local)) {
        let is_number = |other: Kind| other != Kind::Reference;
        let fitting: Vec<_> = available.iter().filter(|(_, other)| is_number(*other) == is_number(kind)).collect();
        let &&(own, own_kind) = random.pick(&fitting)?;
        ops.push(load(own_kind, own));
        ops.extend(conversion(own_kind, kind));
        ops.push(store(kind, local + offset));
    }
    for (local, kind) in source.live_locals(&region.end).into_iter().filter(|(local, _)| used.contains(local)) {
        if let Some(observation) = code::observe(kind) {
            statements.push(load(kind, local + offset));
            statements.extend(observation);
        }
    }
    // The host's values need not be what the statements expect.
    ops.extend(body.guarded(statements, Some("java/lang/RuntimeException"), Vec::new(), vec![Op::Plain(Opcode::Pop)]));
    body.insert(&point, ops);
    Some(())
}

fn conversion(from: Kind, to: Kind) -> Option<Op> {
    let letter = |kind: Kind| &kind.basic_type().name()[..1];
    Opcode::from_name(&format!("{}2{}", letter(from), letter(to))).map(Op::Plain)
}
