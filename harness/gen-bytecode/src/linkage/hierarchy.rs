//! Random classes and interfaces in two packages, which all declare the same few members with any access.
//!
//! Each implementation returns its class's name, so a probe shows which one was resolved and selected.

use super::{method, probe, string};
use crate::draw::Draw;
use crate::ops::{class, int, member};
use ijen_classfile::Access;
use ijen_classfile::Opcode::*;
use ijen_classfile::symbolic::{Class, Constant, Field, Member, Op, Text};

const STRING: &str = "Ljava/lang/String;";
const GETTER: &str = "()Ljava/lang/String;";
const METHODS: [&str; 2] = ["m", "n"];

/// How often, in percent, one choice is made without regard for the rules.
const CARELESS: usize = 3;

pub fn classes(mut draw: Draw) -> Vec<Class> {
    let draw = &mut draw;
    let mut classes: Vec<Class> = (0..draw.between(4, 9)).map(|index| header(draw, index)).collect();
    for index in 0..classes.len() {
        supertypes(draw, &mut classes, index);
        members(draw, &mut classes[index]);
    }
    for _ in 0..draw.below(3) {
        nest_or_seal(draw, &mut classes);
    }
    // The order in which a class's methods are verified is open, so each class gets at most one probe.
    let mut free: Vec<bool> = classes.iter().map(|class| class.access.is_public()).collect();
    let mut neutral = Vec::new();
    for number in 0..draw.between(16, 36) as usize {
        let inside =
            draw.percent(60).then(|| draw.below(classes.len())).filter(|&index| std::mem::take(&mut free[index]));
        let code = access(draw, &classes, inside);
        let holder = match inside {
            Some(index) => &mut classes[index],
            None => neutral.push_mut(Class::new(
                Access::PUBLIC | Access::SUPER,
                format!("{}/Caller{number}", ["p", "q"][number % 2]),
            )),
        };
        holder.methods.push(probe(number, code));
    }
    classes.extend(neutral);
    classes
}

fn header(draw: &mut Draw, index: i32) -> Class {
    let visibility = if draw.percent(6) { Access(0) } else { Access::PUBLIC };
    let (letter, kind) = match draw.below(20) {
        _ if index < 3 && draw.percent(65) => ('I', Access::INTERFACE | Access::ABSTRACT),
        0..=16 => ('C', Access::SUPER),
        17 | 18 => ('A', Access::SUPER | Access::ABSTRACT),
        _ => ('F', Access::SUPER | Access::FINAL),
    };
    Class::new(visibility | kind, format!("{}/{letter}{index}", draw.pick(&["p", "q"])))
}

fn supertypes(draw: &mut Draw, classes: &mut [Class], index: usize) {
    let names = |classes: &[Class], accepts: fn(Access) -> bool| -> Vec<Text> {
        classes.iter().filter(|class| accepts(class.access)).map(|class| class.name.clone()).collect()
    };
    let anything = [names(classes, |_| true), vec!["p/Missing".into(), "java/lang/String".into()]].concat();
    let extendable = names(&classes[..index], |access| !access.is_interface() && !access.is_final());
    let interfaces = names(&classes[..index], Access::is_interface);
    let class = &mut classes[index];
    class.interfaces = interfaces.into_iter().filter(|_| draw.percent(45)).collect();
    if draw.percent(CARELESS) {
        class.interfaces.push(draw.pick(&anything));
    } else if draw.percent(CARELESS) {
        class.superclass = Some(draw.pick(&anything));
    } else if !class.access.is_interface() && !extendable.is_empty() {
        // The latest classes, so that chains get long.
        class.superclass = Some(draw.pick(&extendable[extendable.len().saturating_sub(2)..]));
    }
}

fn members(draw: &mut Draw, class: &mut Class) {
    let is_interface = class.access.is_interface();
    let visibility = |draw: &mut Draw| match is_interface {
        true => draw.weighted(&[(9, Access::PUBLIC), (1, Access::PRIVATE)]),
        false => draw.weighted(&[(5, Access::PUBLIC), (3, Access(0)), (2, Access::PROTECTED), (1, Access::PRIVATE)]),
    };
    for name in METHODS {
        if draw.percent(55) {
            let visibility = visibility(draw);
            let abstracts = if visibility.is_private() {
                0
            } else if is_interface {
                10
            } else {
                2
            };
            let kinds = [
                (20, Access(0)),
                (abstracts, Access::ABSTRACT),
                (2, Access::STATIC),
                (usize::from(!is_interface), Access::FINAL),
            ];
            let access = visibility | draw.weighted(&kinds);
            let code = if access.is_abstract() {
                Vec::new()
            } else {
                vec![string(format!("{}.{name}", class.name)), Op::Plain(Areturn)]
            };
            class.methods.push(method(access, name, GETTER, code));
        }
    }
    if draw.percent(45) {
        let access = match is_interface {
            true => Access::PUBLIC | Access::STATIC | Access::FINAL,
            false => {
                visibility(draw)
                    | draw.pick(&[Access::STATIC, Access(0), Access::STATIC | Access::FINAL, Access::FINAL])
            }
        };
        let value = Some(Constant::String(format!("{}.f", class.name).into()));
        class.fields.push(Field { access, name: "f".into(), descriptor: STRING.into(), value, signature: None });
    }
    if let Some(superclass) = class.superclass.clone().filter(|_| !is_interface) {
        let code = vec![Op::Plain(Aload0), member(Invokespecial, superclass, "<init>", "()V"), Op::Plain(Return)];
        class.methods.push(method(
            if draw.percent(8) { visibility(draw) } else { Access::PUBLIC },
            "<init>",
            "()V",
            code,
        ));
    }
    if draw.percent(35) {
        let mut code = vec![
            member(Getstatic, "java/lang/System", "out", "Ljava/io/PrintStream;"),
            string(format!("initialized={}", class.name)),
            member(Invokevirtual, "java/io/PrintStream", "println", "(Ljava/lang/String;)V"),
        ];
        code.extend(if draw.percent(10) {
            vec![Op::Plain(AconstNull), Op::Plain(Athrow)]
        } else {
            vec![Op::Plain(Return)]
        });
        class.methods.push(method(Access::STATIC, "<clinit>", "()V", code));
    }
}

/// Puts two classes in a nest, or seals one; either may be recorded on one side only.
fn nest_or_seal(draw: &mut Draw, classes: &mut [Class]) {
    let (one, other) = (draw.below(classes.len()), draw.below(classes.len()));
    let (name, other_name) = (classes[one].name.clone(), classes[other].name.clone());
    if draw.percent(35) && !classes[one].access.is_final() {
        let is_child = |class: &&Class| class.superclass.as_ref() == Some(&name) || class.interfaces.contains(&name);
        classes[one].permitted_subclasses =
            classes.iter().filter(is_child).map(|class| class.name.clone()).filter(|_| draw.percent(85)).collect();
    } else if one != other && classes[one].nest_host.is_none() && classes[other].nest_members.is_empty() {
        classes[other].nest_host = Some(name);
        classes[one].nest_members.extend(draw.percent(85).then_some(other_name));
    }
}

/// A class and those of its supertypes that the case defines.
pub(super) fn lineage<'c>(classes: &'c [Class], start: &'c Class) -> Vec<&'c Class> {
    let (mut found, mut next) = (vec![start], 0);
    while let Some(&class) = found.get(next) {
        let parents = classes
            .iter()
            .filter(|parent| class.superclass.iter().chain(&class.interfaces).any(|name| *name == parent.name));
        let new: Vec<&Class> = parents.filter(|parent| !found.iter().any(|known| known.name == parent.name)).collect();
        found.extend(new);
        next += 1;
    }
    found
}

/// Code that uses one member and leaves a string. `inside` is the class that holds the code.
fn access(draw: &mut Draw, classes: &[Class], inside: Option<usize>) -> Vec<Op> {
    let holder = inside.map(|index| &classes[index]);
    let fits = |class: &&Class| {
        !class.access.is_interface() && holder.is_none_or(|holder| lineage(classes, class).contains(&holder))
    };
    let candidates: Vec<&Class> = classes.iter().filter(fits).collect();
    let receiver = draw
        .pick_any(&candidates)
        .filter(|_| !draw.percent(CARELESS))
        .unwrap_or_else(|| &classes[draw.below(classes.len())]);
    let special = holder.filter(|_| draw.percent(45));
    let owner = if draw.percent(CARELESS) {
        &classes[draw.below(classes.len())]
    } else {
        draw.pick(&lineage(classes, special.unwrap_or(receiver)))
    };
    let in_interface = owner.access.is_interface() != draw.percent(CARELESS);
    let method = Member { in_interface, ..Member::new(owner.name.clone(), draw.pick(&METHODS), GETTER) };
    let field = |opcode| member(opcode, owner.name.clone(), "f", STRING);
    let new = vec![
        class(New, receiver.name.clone()),
        Op::Plain(Dup),
        member(Invokespecial, receiver.name.clone(), "<init>", "()V"),
    ];
    let written = || string("written".into());
    let describe = member(Invokestatic, "java/lang/String", "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;");
    // Whether a reference resolves must show before a null receiver does, except in a cast or a type test.
    let new = if draw.percent(10) { vec![Op::Plain(AconstNull)] } else { new };
    match draw.below(15) {
        _ if special.is_some() => [new, vec![Op::Member(Invokespecial, method)]].concat(),
        0..=6 => [new, vec![Op::Member(if in_interface { Invokeinterface } else { Invokevirtual }, method)]].concat(),
        7 => vec![Op::Member(Invokestatic, method)],
        8 => vec![field(Getstatic), describe],
        9 => [new, vec![field(Getfield), describe]].concat(),
        10 => vec![written(), field(Putstatic), written()],
        11 => [new, vec![written(), field(Putfield), written()]].concat(),
        _ => class_use(draw, classes, new),
    }
}

/// Code that names any class, or an array of it, without naming a member. `object` leaves an operand.
fn class_use(draw: &mut Draw, classes: &[Class], object: Vec<Op>) -> Vec<Op> {
    let name = classes.get(draw.below(classes.len() + 1)).map_or("p/Missing".into(), |class| class.name.clone());
    let name: Text = if draw.percent(25) { format!("[L{name};").into() } else { name };
    let object = if draw.percent(40) { vec![Op::Plain(AconstNull)] } else { object };
    let done = vec![Op::Plain(Pop), string("resolved".into())];
    match draw.below(4) {
        0 => [object, vec![class(Checkcast, name)], done].concat(),
        1 => {
            let describe = member(Invokestatic, "java/lang/String", "valueOf", "(Z)Ljava/lang/String;");
            [object, vec![class(Instanceof, name), describe]].concat()
        }
        2 => [vec![int(draw.between(-1, 1)), class(Anewarray, name)], done].concat(),
        _ => [vec![Op::Ldc(Ldc, Constant::Class(name))], done].concat(),
    }
}
