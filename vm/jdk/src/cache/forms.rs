//! Keeps the code of `LambdaForm`s, which is what method handles run.
//!
//! What the library generates for a form follows from its structure: the functions that it calls, their types, and what
//! it passes them. That is the key. The objects that the code needs are not in its class file, which takes them as class
//! data, so a note says which of the form's *parts* they are.

use ijen_classfile::ReferenceKind;
use ijen_runtime::loading::{Archive, Definition};
use ijen_runtime::{BootField, BootMethod, Handle, JResult, Loader, MethodRef, Thread, Value, vm};

use crate::invoke::member_name::{self, descriptor_of};
use crate::java;
use crate::natives::{Natives, natives};
use crate::reflect::boot_fields;

const FORM: &str = "java/lang/invoke/LambdaForm";
const FUNCTION: &str = "java/lang/invoke/LambdaForm$NamedFunction";
const MEMBER_NAME: &str = "java/lang/invoke/MemberName";

boot_fields!("java/lang/invoke/LambdaForm": ARITY "arity", RESULT "result", FORCE_INLINE "forceInline", KIND "kind",
    CUSTOMIZED "customized", NAMES "names", ENTRY "vmentry", IS_COMPILED "isCompiled", CALLS "invocationCounter");
boot_fields!("java/lang/invoke/LambdaForm$Name": TYPE "type", INDEX "index", CALLEE "function", ARGUMENTS "arguments");
boot_fields!("java/lang/invoke/LambdaForm$NamedFunction": MEMBER "member", HANDLE "resolvedHandle");
boot_fields!("java/lang/invoke/MemberName": MEMBER_CLASS "clazz", MEMBER_TEXT "name", MEMBER_TYPE "type",
    MEMBER_FLAGS "flags", RESOLUTION "resolution");
boot_fields!("java/lang/invoke/MethodType": RETURN_TYPE "rtype", PARAMETER_TYPES "ptypes");
boot_fields!("java/lang/Enum": ENUM_NAME "name");
boot_fields!("java/lang/Integer": INT_VALUE "value");

static COMPILE: BootMethod = BootMethod::new(FORM, "compileToBytecode", "()V");
static TYPE_OF_FORM: BootMethod = BootMethod::new(FORM, "methodType", "()Ljava/lang/invoke/MethodType;");
static TYPE_OF_FUNCTION: BootMethod = BootMethod::new(FUNCTION, "methodType", "()Ljava/lang/invoke/MethodType;");
static RESOLVE: BootMethod = BootMethod::new(FUNCTION, "resolvedHandle", "()Ljava/lang/invoke/MethodHandle;");
static INTRINSIC: BootMethod =
    BootMethod::new(FUNCTION, "intrinsicName", "()Ljava/lang/invoke/MethodHandleImpl$Intrinsic;");

pub const NATIVES: Natives = natives! {
    "java/lang/invoke/LambdaForm" {
        "compileToBytecode" => compile,
    }
};

/// The first byte of a note. The name of a class and that of its method follow.
const PREGENERATED: u8 = 0;
/// The number of objects in the class data follows, then the part that each is, then the class file.
const SPUN: u8 = 1;

fn compile(thread: &mut Thread, form: Handle) -> JResult<()> {
    let is_settled = form.get::<u8>(IS_COMPILED.offset()) != 0 || form.get::<i32>(CALLS.offset()) == -1;
    if is_settled || super::is_spinning_watched() {
        return thread.call(COMPILE.get(), &[form.into()]).map(drop);
    }
    super::keeping_hashes(thread, |thread| {
        let structure = if super::is_in_use() { Structure::of(thread, form)? } else { None };
        if let Some(structure) = &structure
            && let Some(note) = vm().archive.note(&structure.key)
        {
            let method = structure.restore(thread, note)?;
            return install(thread, form, method);
        }
        thread.call(COMPILE.get(), &[form.into()])?;
        let entry = form.get_ref(thread, ENTRY.offset()).filter(|_| form.get::<u8>(IS_COMPILED.offset()) != 0);
        if let Some((structure, method)) = structure.zip(entry.and_then(member_name::target_method))
            && let Some(note) = structure.note(thread, method)
        {
            vm().archive.add_note(&structure.key, &note);
        }
        Ok(())
    })
}

fn install(thread: &mut Thread, form: Handle, method: MethodRef) -> JResult<()> {
    let (of, name) = (thread.call(TYPE_OF_FORM.get(), &[form.into()])?, thread.intern_mutf8(&method.name)?);
    let arguments = [method.holder().mirror().into(), name.into(), of, Value::Int(ReferenceKind::InvokeStatic as i32)];
    let from_parts = "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/invoke/MethodType;B)V";
    let member = java::construct(thread, MEMBER_NAME, from_parts, &arguments)?;
    member_name::bind_static(member, method);
    member.set_ref(RESOLUTION.offset(), None);
    form.set_ref(ENTRY.offset(), Some(member));
    form.set(IS_COMPILED.offset(), 1_u8);
    Ok(())
}

struct Structure {
    key: Vec<u8>,
    /// The objects that the code may need, the form first. A function stands for its method handle.
    parts: Vec<Handle>,
    /// The key says all that the code depends on, and holds nothing of the program's.
    is_complete: bool,
}

impl Structure {
    fn of(thread: &mut Thread, form: Handle) -> JResult<Option<Structure>> {
        let mut structure = Structure { key: b"form ".to_vec(), parts: vec![form], is_complete: true };
        structure.add_constant(thread, field(thread, form, &KIND));
        structure.key.push(form.get(FORCE_INLINE.offset()));
        structure.key.extend([&ARITY, &RESULT].into_iter().flat_map(|it| form.get::<i32>(it.offset()).to_le_bytes()));
        structure.add_part(form.get_ref(thread, CUSTOMIZED.offset()).unwrap_or(form));
        let names = field(thread, form, &NAMES);
        for index in 0..names.length() {
            let name = thread.non_null(names.element(thread, index))?;
            structure.key.push(b'\n');
            structure.add_constant(thread, field(thread, name, &TYPE));
            let Some(function) = name.get_ref(thread, CALLEE.offset()) else { continue };
            structure.add_function(thread, function)?;
            let arguments = field(thread, name, &ARGUMENTS);
            (0..arguments.length()).for_each(|at| structure.add_argument(thread, names, arguments.element(thread, at)));
        }
        Ok(Some(structure).filter(|structure| structure.is_complete))
    }

    fn add_text(&mut self, text: &[u8]) {
        self.key.extend_from_slice(text);
        self.key.push(0);
    }

    fn add_constant(&mut self, thread: &Thread, constant: Handle) {
        self.add_text(&field(thread, constant, &ENUM_NAME).to_mutf8());
    }

    fn add_part(&mut self, object: Handle) {
        let index = self.parts.iter().position(|part| part.is(object)).unwrap_or(self.parts.len());
        self.parts.extend((index == self.parts.len()).then_some(object));
        self.is_complete &= index <= u8::MAX.into();
        self.key.push(index as u8);
    }

    /// Only of the JDK's own classes does the name tell everything.
    fn add_class(&mut self, mirror: Handle) {
        let class = mirror.mirrored_class().element();
        let is_species = || !class.is_hidden && class.name.starts_with(b"java/lang/invoke/BoundMethodHandle$Species_");
        self.is_complete &= class.is_primitive() || class.is_boot() && (Archive::holds(class.id()) || is_species());
        self.add_part(mirror);
    }

    fn add_function(&mut self, thread: &mut Thread, function: Handle) -> JResult<()> {
        self.add_part(function);
        let [of, intrinsic] = [&TYPE_OF_FUNCTION, &INTRINSIC].map(BootMethod::get);
        let of = thread.call(of, &[function.into()])?.object().expect("a function has a type");
        let parameters = field(thread, of, &PARAMETER_TYPES);
        self.add_text(&descriptor_of(thread, of));
        self.add_class(field(thread, of, &RETURN_TYPE));
        (0..parameters.length()).filter_map(|at| parameters.element(thread, at)).for_each(|it| self.add_class(it));

        let intrinsic = thread.call(intrinsic, &[function.into()])?.object().expect("it is `NONE` at least");
        let intrinsic = field(thread, intrinsic, &ENUM_NAME).to_mutf8();
        // The code of these two depends on what is inside their data.
        self.is_complete &= !matches!(&intrinsic[..], b"LOOP" | b"TABLE_SWITCH");
        self.add_text(&intrinsic);

        let Some(member) = function.get_ref(thread, MEMBER.offset()) else {
            self.add_text(b"");
            return Ok(());
        };
        let class = field(thread, member, &MEMBER_CLASS);
        self.add_text(&class.mirrored_class().name);
        self.add_class(class);
        self.key.extend(member.get::<i32>(MEMBER_FLAGS.offset()).to_le_bytes());
        // The library fills these in when it first needs them, and the type of a reflected method is then an array.
        for (part, getter) in
            [(&MEMBER_TEXT, "getName()Ljava/lang/String;"), (&MEMBER_TYPE, "getType()Ljava/lang/Object;")]
        {
            let known = member.get_ref(thread, part.offset()).filter(|it| !it.class().is_array());
            let known = match known {
                Some(known) => known,
                None => java::call(thread, MEMBER_NAME, getter, &[member.into()])?.object().expect("it is resolved"),
            };
            self.add_text(&descriptor_of(thread, known));
        }
        Ok(())
    }

    fn add_argument(&mut self, thread: &Thread, names: Handle, argument: Option<Handle>) {
        let Some(argument) = argument else { return self.key.push(b'0') };
        let class = argument.class();
        if class == INDEX.get().holder() {
            let index = argument.get::<u16>(INDEX.offset());
            let listed = (usize::from(index) < names.length()).then(|| names.element(thread, index.into())).flatten();
            self.is_complete &= Handle::same(listed, Some(argument));
            self.key.extend([b'n', index as u8, (index >> 8) as u8]);
        } else if class == INT_VALUE.get().holder() {
            // A position among the arguments or in an array.
            let position = u8::try_from(argument.get::<i32>(INT_VALUE.offset()));
            self.is_complete &= position.is_ok();
            self.key.extend([b'i', position.unwrap_or(0)]);
            self.add_part(argument);
        } else {
            // Strings and other boxes would be constants of the class file.
            self.is_complete &= class.package() != b"java/lang" || *class.name == *b"java/lang/Class";
            // The type of the field that holds the object depends on its class.
            self.is_complete &= class.is_boot();
            self.key.push(b'o');
            self.add_text(&class.name);
            self.add_part(argument);
        }
    }

    /// `None` unless each object that the code needs is exactly one of the parts.
    fn note(&self, thread: &Thread, method: MethodRef) -> Option<Vec<u8>> {
        let class = method.holder();
        if !class.is_hidden {
            return Some([&[PREGENERATED], &*class.name, b".", &method.name, b".", &method.descriptor].concat());
        }
        let value_of =
            |&part: &Handle| if is_function(part) { part.get_ref(thread, HANDLE.offset()) } else { Some(part) };
        let values: Vec<_> = self.parts.iter().map(value_of).collect();
        let mut note = vec![SPUN, class.fields.len().try_into().ok()?];
        for field in class.fields.iter() {
            let needed = class.mirror().get_ref(thread, field.offset)?;
            let mut matching = (0..=u8::MAX).zip(&values).filter(|(_, value)| Handle::same(**value, Some(needed)));
            note.push(matching.next().filter(|_| matching.next().is_none())?.0);
        }
        note.extend_from_slice(&class.bytes);
        Some(note)
    }

    fn restore(&self, thread: &mut Thread, note: &[u8]) -> JResult<MethodRef> {
        let [SPUN, count, rest @ ..] = note else {
            let parts: Vec<&[u8]> = note[1..].split(|&byte| byte == b'.').collect();
            let holder = thread.load_class(Loader::boot(), parts[0])?;
            thread.initialize(holder)?;
            return Ok(holder.declared_method(parts[1], parts[2]).expect("the JDK is the same"));
        };
        let (needed, bytes) = rest.split_at((*count).into());
        let data =
            java::array(thread, "java/lang/Object", needed, |thread, &index| match self.parts[usize::from(index)] {
                part if is_function(part) => thread.call(RESOLVE.get(), &[part.into()]).map(Value::object),
                part => Ok(Some(part)),
            })?;
        let class_data = match count {
            1 => data.element(thread, 0),
            _ => java::call(thread, "java/util/List", "of([Ljava/lang/Object;)Ljava/util/List;", &[data.into()])?
                .object(),
        };
        let source = Some(super::SOURCE);
        let how = Definition { source, class_data, hidden: true, unloads_alone: true, ..Definition::default() };
        let class = thread.define_class(Loader::boot(), bytes, how)?;
        thread.initialize(class)?;
        Ok(class.methods.links().find(|method| *method.name != *b"<clinit>").expect("a form has code"))
    }
}

fn is_function(part: Handle) -> bool {
    part.class() == HANDLE.get().holder()
}

fn field(thread: &Thread, object: Handle, field: &BootField) -> Handle {
    object.get_ref(thread, field.offset()).expect("the field is never null")
}
