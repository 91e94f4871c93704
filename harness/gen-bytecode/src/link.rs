//! Joins a program's methods with the support classes, and drops whatever `Main.main` cannot reach.

use crate::lower;
use crate::tree::{Program, descriptor};
use ijen_classfile::BasicType;
use ijen_classfile::symbolic::{self, Class, Constant, Dynamic, Member, Method, Op};
use std::collections::HashSet;
use std::sync::LazyLock;

static SUPPORT: LazyLock<Vec<Class>> = LazyLock::new(|| {
    let mut text = include_str!("support.jasm").to_owned();
    text.extend(BasicType::PRIMITIVES.into_iter().chain([BasicType::Reference]).map(array_hash));
    symbolic::parse(&text).expect("the support classes parse")
});

/// `Check.hash` for one type of array.
fn array_hash(element: BasicType) -> String {
    let descriptor = descriptor(element);
    let load = match element {
        BasicType::Boolean | BasicType::Byte => "baload\n i2l".into(),
        BasicType::Char | BasicType::Short | BasicType::Int => format!("{}aload\n i2l", &element.name()[..1]),
        BasicType::Long => "laload".into(),
        BasicType::Reference => "aaload\n invokestatic Check peek (Ljava/lang/Object;)I\n i2l".into(),
        _ => format!("{}aload\n invokestatic Check hash ({descriptor})J", &element.name()[..1]),
    };
    format!(
        "method static hash ([{descriptor})J
            lconst_1\n aload_0\n ifnull done\n aload_0\n arraylength\n istore_1
        next: iinc 1 -1\n iload_1\n iflt done
            ldc2_w 31L\n lmul\n aload_0\n iload_1\n {load}\n ladd\n goto next
        done: lreturn\n"
    )
}

pub fn classes(program: &Program) -> Vec<Class> {
    let generated: Vec<(&str, Method)> =
        program.methods.iter().map(|method| (method.owner, lower::method(method))).collect();
    let mut candidates: Vec<(&Class, &Method, bool)> = Vec::new();
    for class in SUPPORT.iter() {
        let own = generated.iter().filter(|(owner, _)| *owner.as_bytes() == *class.name).map(|(_, method)| method);
        candidates.extend(own.chain(&class.methods).map(|method| (class, method, false)));
    }
    let mut used = Used::default();
    used.classes.insert(b"Main");
    used.members.extend([(&b"main"[..], &b"([Ljava/lang/String;)V"[..]), (b"<clinit>", b"()V")]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for class in SUPPORT.iter().rev() {
            if used.classes.contains(&class.name[..]) {
                class.superclass.iter().chain(&class.interfaces).for_each(|name| changed |= used.classes.insert(name));
            }
        }
        for (class, method, is_used) in &mut candidates {
            if !*is_used
                && used.classes.contains(&class.name[..])
                && used.members.contains(&(&method.name, &method.descriptor))
            {
                used.method(method);
                (*is_used, changed) = (true, true);
            }
        }
    }
    let keep = |class: &Class| Class {
        major_version: class.major_version,
        superclass: class.superclass.clone(),
        interfaces: class.interfaces.clone(),
        fields: class
            .fields
            .iter()
            .filter(|field| used.members.contains(&(&field.name, &field.descriptor)))
            .cloned()
            .collect(),
        methods: candidates
            .iter()
            .filter(|each| each.2 && each.0.name == class.name)
            .map(|each| each.1.clone())
            .collect(),
        ..Class::new(class.access, class.name.clone())
    };
    SUPPORT.iter().filter(|class| used.classes.contains(&class.name[..])).map(keep).collect()
}

/// Members count by name and descriptor alone, which also keeps every override.
#[derive(Default)]
struct Used<'a> {
    classes: HashSet<&'a [u8]>,
    members: HashSet<(&'a [u8], &'a [u8])>,
}

impl<'a> Used<'a> {
    fn method(&mut self, method: &'a Method) {
        self.descriptor(&method.descriptor);
        method.catches.iter().flat_map(|catch| &catch.class).for_each(|name| self.class(name));
        for op in &method.code {
            match op {
                Op::Member(_, member) => self.member(member),
                Op::Class(_, name) | Op::NewMultiArray(name, _) => self.class(name),
                Op::Ldc(_, constant) => self.constant(constant),
                Op::InvokeDynamic(site) => self.dynamic(site),
                _ => {}
            }
        }
    }

    fn class(&mut self, name: &'a [u8]) {
        if name.starts_with(b"[") { self.descriptor(name) } else { _ = self.classes.insert(name) }
    }

    fn descriptor(&mut self, descriptor: &'a [u8]) {
        let names =
            descriptor.split(|&byte| byte == b';').filter_map(|part| part.splitn(2, |&byte| byte == b'L').nth(1));
        self.classes.extend(names);
    }

    fn member(&mut self, member: &'a Member) {
        self.class(&member.owner);
        self.descriptor(&member.descriptor);
        self.members.insert((&member.name, &member.descriptor));
    }

    fn dynamic(&mut self, dynamic: &'a Dynamic) {
        self.descriptor(&dynamic.descriptor);
        self.member(&dynamic.bootstrap.member);
        dynamic.arguments.iter().for_each(|argument| self.constant(argument));
    }

    fn constant(&mut self, constant: &'a Constant) {
        match constant {
            Constant::Class(name) => self.class(name),
            Constant::MethodType(descriptor) => self.descriptor(descriptor),
            Constant::Handle(handle) => self.member(&handle.member),
            Constant::Dynamic(dynamic) => self.dynamic(dynamic),
            _ => {}
        }
    }
}
