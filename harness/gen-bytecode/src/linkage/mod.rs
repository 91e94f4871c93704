//! Near-valid classes. Here the verdict is the output: `Main` tries a list of probes, and prints for each one its
//! result or the class of the error that loading, verification, resolution or selection threw.

mod damage;
mod hierarchy;
mod selection;

use crate::draw::Draw;
use crate::ops::{member, plain};
use ijen_classfile::Access;
use ijen_classfile::Opcode::*;
use ijen_classfile::symbolic::{self, Catch, Class, Constant, Label, Method, Op};

/// Declares a method that the driver calls.
const PROBE: &str = "probe";

pub const FEATURES: [&str; 2] = ["random hierarchies", "damaged code"];

const DRIVER: &str = "class public super Main
    method static print (Ljava/lang/String;Ljava/lang/String;)V
        getstatic java/lang/System out Ljava/io/PrintStream;
        aload_0
        aload_1
        invokevirtual java/lang/String concat (Ljava/lang/String;)Ljava/lang/String;
        invokevirtual java/io/PrintStream println (Ljava/lang/String;)V
        return";

/// The classes of a case without `Main`, and the feature it shows.
pub fn subjects(mut draw: Draw, release: u8) -> (Vec<Class>, &'static str) {
    if draw.percent(50) {
        (damage::classes(draw, release), FEATURES[1])
    } else {
        (hierarchy::classes(draw), FEATURES[0])
    }
}

/// Whether two outputs differ only where HotSpot is known to depart from the specification, and `actual` does not.
pub fn is_specified(classes: &[Class], reference: &str, actual: &str) -> bool {
    let is_right = |reference: &str, line: &str| {
        let (label, outcome) = line.split_once('=')?;
        let (class, probe) = label.trim_end_matches(".again").split_once('.')?;
        let class = classes.iter().find(|candidate| *candidate.name == *class.as_bytes())?;
        let probe = class.methods.iter().find(|method| *method.name == *probe.as_bytes())?;
        let specified = damage::past_verification(classes, probe, reference.split_once('=')?.1)
            .or_else(|| selection::select_past_hidden(classes, class, probe))?;
        Some(specified == outcome)
    };
    let mut lines = reference.lines().zip(actual.lines());
    reference.lines().count() == actual.lines().count()
        && lines.all(|(reference, line)| reference == line || is_right(reference, line) == Some(true))
}

fn method(access: Access, name: impl Into<symbolic::Text>, descriptor: &'static str, code: Vec<Op>) -> Method {
    Method { access, name: name.into(), descriptor: descriptor.into(), code, ..Method::default() }
}

fn string(text: String) -> Op {
    Op::Ldc(Ldc, Constant::String(text.into()))
}

/// A method for the driver to call. Its code leaves a string.
fn probe(number: usize, mut code: Vec<Op>) -> Method {
    code.push(Op::Plain(Areturn));
    method(Access::PUBLIC | Access::STATIC, format!("{PROBE}{number}"), "()Ljava/lang/String;", code)
}

/// Adds `Main`, which calls every probe twice, since a second failure can differ from the first.
pub fn with_driver(subjects: &[Class]) -> Vec<Class> {
    let mut classes = symbolic::parse(DRIVER).expect("the driver parses");
    let mut main = method(Access::PUBLIC | Access::STATIC, "main", "([Ljava/lang/String;)V", Vec::new());
    let probes = subjects.iter().flat_map(|class| class.methods.iter().map(move |method| (class, method)));
    let probes: Vec<_> = probes.filter(|(_, method)| method.name.starts_with(PROBE.as_bytes())).collect();
    for (index, (class, probe)) in (0..).zip(probes.iter().chain(&probes)) {
        let [start, end, handler, print] = [0, 1, 2, 3].map(|offset| Label(4 * index + offset));
        let again = if index as usize >= probes.len() { ".again" } else { "" };
        main.code.extend([
            Op::Label(start),
            member(Invokestatic, class.name.clone(), probe.name.clone(), probe.descriptor.clone()),
            Op::Label(end),
            Op::Jump(Goto, print),
            Op::Label(handler),
            member(Invokevirtual, "java/lang/Object", "getClass", "()Ljava/lang/Class;"),
            member(Invokevirtual, "java/lang/Class", "getName", "()Ljava/lang/String;"),
            Op::Label(print),
            string(format!("{}.{}{again}=", class.name, probe.name)),
            Op::Plain(Swap),
            member(Invokestatic, "Main", "print", "(Ljava/lang/String;Ljava/lang/String;)V"),
        ]);
        main.catches.push(Catch { class: None, start, end, handler });
    }
    main.code.extend(plain(&[Return]));
    classes[0].methods.insert(0, main);
    classes.extend_from_slice(subjects);
    classes
}

/// Removes classes, members and supertypes one at a time, for as long as `keep` accepts the result.
pub fn reduce(mut subjects: Vec<Class>, mut keep: impl FnMut(&[Class]) -> bool) -> Vec<Class> {
    loop {
        let before = subjects.clone();
        let mut attempt = |subjects: &mut Vec<Class>, change: &dyn Fn(&mut Vec<Class>)| {
            let mut candidate = subjects.clone();
            change(&mut candidate);
            if candidate != *subjects && keep(&candidate) {
                *subjects = candidate;
            }
        };
        for index in (0..subjects.len()).rev() {
            attempt(&mut subjects, &|classes| _ = classes.remove(index));
        }
        for (index, class) in subjects.clone().iter().enumerate() {
            (0..class.methods.len())
                .rev()
                .for_each(|at| attempt(&mut subjects, &|classes| _ = classes[index].methods.remove(at)));
            (0..class.fields.len())
                .rev()
                .for_each(|at| attempt(&mut subjects, &|classes| _ = classes[index].fields.remove(at)));
            (0..class.interfaces.len())
                .rev()
                .for_each(|at| attempt(&mut subjects, &|classes| _ = classes[index].interfaces.remove(at)));
            attempt(&mut subjects, &|classes| classes[index].permitted_subclasses.clear());
            attempt(&mut subjects, &|classes| {
                (classes[index].nest_host, classes[index].nest_members) = (None, Vec::new())
            });
        }
        if subjects == before {
            return subjects;
        }
    }
}
