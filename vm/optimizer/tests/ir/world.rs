//! A runtime over folders of class files, in which nothing has run and the profile is made up.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ijen_abi::Intrinsic;
use ijen_classfile::analysis::MethodView;
use ijen_classfile::{Access, BasicType, ClassFile, FieldType, InvokeKind, Method, ParseOptions, decode};
use ijen_home::Jdk;
use ijen_optimizer::ir::*;
use ijen_optimizer::{CallInfo, ClassInfo, Dispatch, FieldInfo, MethodInfo, Runtime, Site, TypeCounts};

pub fn run_tool(name: &str, configure: impl FnOnce(&mut Command) -> &mut Command) {
    let jdk = Jdk::find(None).unwrap_or_else(|error| panic!("{error}"));
    assert!(configure(&mut Command::new(jdk.tool(name))).status().unwrap().success(), "{name} failed");
}

/// The core of `java.base`, unpacked.
pub static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let image = Jdk::find(None).unwrap_or_else(|error| panic!("{error}")).home().join("lib/modules");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("library");
    let wanted = "regex:/java.base/(java/(lang|util|math)|jdk/internal/(util|misc))/.*";
    run_tool("jimage", |tool| tool.args(["extract", "--include", wanted, "--dir"]).arg(&folder).arg(image));
    folder.join("java.base")
});

#[derive(Clone, Default)]
pub enum Profile {
    /// Nothing has run.
    Missing,
    /// Everything has run, but nothing was counted.
    #[default]
    Blank,
    /// Every two-way branch has these counts, and every type profile these classes.
    Uniform { branch: Vec<u32>, classes: Vec<ClassId> },
    /// Counts, failed speculations, unresolved instructions and switched-off passes all come from a seed.
    Seeded(u64),
}

struct Class {
    name: &'static [u8],
    file: Option<&'static ClassFile<'static>>,
    /// The superclass first.
    supers: Vec<ClassId>,
    component: Option<(BasicType, ClassId)>,
    first_field: u32,
}

#[derive(Default)]
pub struct World {
    pub profile: Profile,
    pub disabled: Option<String>,
    folders: Vec<PathBuf>,
    classes: RefCell<Vec<&'static Class>>,
    names: RefCell<HashMap<Vec<u8>, Option<ClassId>>>,
}

impl World {
    pub fn new(folder: Option<&Path>) -> World {
        World {
            folders: folder.into_iter().chain([LIBRARY.as_path()]).map(Path::to_owned).collect(),
            ..World::default()
        }
    }

    pub fn load(&self, name: &[u8]) -> Option<ClassId> {
        if let Some(&known) = self.names.borrow().get(name) {
            return known;
        }
        let id = self.define(name).map(|class| {
            self.classes.borrow_mut().push(Box::leak(Box::new(class)));
            ClassId(self.classes.borrow().len() as u32)
        });
        self.names.borrow_mut().insert(name.to_vec(), id);
        id
    }

    fn define(&self, name: &[u8]) -> Option<Class> {
        let mut class =
            Class { name: name.to_vec().leak(), file: None, supers: Vec::new(), component: None, first_field: 8 };
        if let Some(component) = FieldType(name).component() {
            let id = self.load(component.class_name().unwrap_or(component.basic_type().name().as_bytes()))?;
            class.component = Some((component.basic_type(), id));
            class.supers.extend(self.load(b"java/lang/Object"));
        } else if BasicType::PRIMITIVES.iter().all(|primitive| primitive.name().as_bytes() != name) {
            let path = format!("{}.class", String::from_utf8_lossy(name));
            let bytes = self.folders.iter().find_map(|folder| std::fs::read(folder.join(&path)).ok())?.leak();
            let file = &*Box::leak(Box::new(ClassFile::parse(bytes, ParseOptions::default()).unwrap()));
            let supers = file.super_class.into_iter().chain(file.interfaces.iter());
            class.supers = supers.filter_map(|index| self.load(file.class_name(index))).collect();
            class.file = Some(file);
            if let Some(above) = class.supers.first().map(|&above| self.get(above)) {
                class.first_field = above.first_field + 8 * above.file?.fields.len() as u32;
            }
        }
        Some(class)
    }

    fn get(&self, class: ClassId) -> &'static Class {
        self.classes.borrow()[class.index() - 1]
    }

    pub fn methods(&self, class: ClassId) -> impl Iterator<Item = MethodId> + use<> {
        (0..self.get(class).file.map_or(0, |file| file.methods.len() as u32))
            .map(move |index| MethodId(class.0 << 12 | index))
    }

    fn declaration(&self, method: MethodId) -> (&'static ClassFile<'static>, &'static Method<'static>) {
        let file = self.get(ClassId(method.0 >> 12)).file.unwrap();
        (file, &file.methods[method.index() & 0xfff])
    }

    /// The first answer from a class or its supertypes.
    fn search<T>(&self, class: ClassId, find: &impl Fn(ClassId) -> Option<T>) -> Option<T> {
        find(class).or_else(|| self.get(class).supers.iter().find_map(|&above| self.search(above, find)))
    }

    fn lookup(&self, class: ClassId, name: &[u8], descriptor: &[u8], allows_abstract: bool) -> Option<MethodId> {
        let matches = |method: &Method| {
            (method.name, method.descriptor) == (name, descriptor) && (allows_abstract || !method.access.is_abstract())
        };
        self.search(class, &|class| self.methods(class).find(|&method| matches(self.declaration(method).1)))
    }

    fn fields(&self, holder: ClassId) -> impl Iterator<Item = (&'static [u8], FieldInfo<'static>)> {
        let class = self.get(holder);
        class.file.into_iter().flat_map(|file| &file.fields).zip(0..).map(move |(field, index)| {
            let offset = if field.access.is_static() { holder.0 << 12 } else { class.first_field } + 8 * index;
            let (ty, is_volatile) = (FieldType(field.descriptor), field.access.is_volatile());
            (field.name, FieldInfo { holder, offset, ty, is_volatile, trust: Trust::Mutable })
        })
    }

    /// A number below 16 under a seeded profile.
    fn roll(&self, what: impl std::hash::Hash) -> Option<u64> {
        let Profile::Seeded(seed) = self.profile else { return None };
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, what)) % 16)
    }

    fn referenced_class(&self, method: MethodId, class: u16, index: u16) -> Option<ClassId> {
        self.load(self.declaration(method).0.class_name(class)).filter(|_| self.roll((method, index)) != Some(0))
    }
}

impl Runtime for World {
    fn method(&self, id: MethodId) -> MethodInfo<'_> {
        let (file, method @ &Method { name, descriptor, access, .. }) = self.declaration(id);
        let mut intrinsics = Intrinsic::of_class(file.name()).iter();
        let intrinsic =
            intrinsics.find(|row| row.1 == name && (row.2.is_empty() || row.2 == descriptor)).map(|row| row.0);
        let (holder, code) = (ClassId(id.0 >> 12), MethodView::of(file.pool(), method));
        MethodInfo {
            holder,
            name,
            descriptor,
            access,
            code,
            intrinsic,
            force_inline: false,
            dont_inline: name == b"opaque",
        }
    }

    fn class(&self, id: ClassId) -> ClassInfo<'_> {
        let &Class { name, file, component, .. } = self.get(id);
        let access = file.map_or(Access::FINAL, |file| file.access);
        ClassInfo {
            name,
            access,
            component,
            is_initialized: true,
            is_tracked: name.ends_with(b"Reference"),
            has_finalizer: false,
        }
    }

    fn is_subclass(&self, class: ClassId, superclass: ClassId) -> bool {
        match (self.get(class).component, self.get(superclass).component) {
            (Some((_, inner)), Some((_, other))) => self.is_subclass(inner, other),
            _ => self.search(class, &|class| (class == superclass).then_some(())).is_some(),
        }
    }

    fn class_named(&self, _: ClassId, name: &[u8]) -> Option<ClassId> {
        self.load(name)
    }

    fn primitive_array_class(&self, element: BasicType) -> ClassId {
        self.load(&[b'[', element.letter()]).unwrap()
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        let name = self.get(component).name;
        self.load(&if name[0] == b'[' { [b"[", name].concat() } else { [b"[L", name, b";"].concat() })
    }

    fn field_at(&self, class: ClassId, offset: u32) -> Option<FieldInfo<'_>> {
        self.search(class, &|class| self.fields(class).map(|field| field.1).find(|field| field.offset == offset))
    }

    fn instance_fields(&self, class: ClassId) -> Vec<FieldInfo<'_>> {
        let ancestry = std::iter::successors(Some(class), |&class| self.get(class).supers.first().copied());
        let fields = ancestry.flat_map(|class| self.fields(class).map(|field| field.1));
        fields.filter(|field| field.offset < field.holder.0 << 12).collect()
    }

    fn resolved_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        self.referenced_class(method, index, index)
    }

    fn resolved_field(&self, method: MethodId, index: u16, _: bool, _: bool) -> Option<FieldInfo<'_>> {
        let member = self.declaration(method).0.pool().member_ref(index);
        let class = self.referenced_class(method, member.class, index)?;
        self.search(class, &|class| self.fields(class).find(|field| field.0 == member.name)).map(|field| field.1)
    }

    fn resolved_call(&self, site: Site, index: u16, kind: Option<InvokeKind>) -> Option<CallInfo> {
        let (kind, member) = (kind?, self.declaration(site.method).0.pool().member_ref(index));
        let class = self.referenced_class(site.method, member.class, index)?;
        let method = self.lookup(class, member.name, member.descriptor, true)?;
        let MethodInfo { access, holder, .. } = self.method(method);
        let dispatch = match matches!(kind, InvokeKind::Static | InvokeKind::Special)
            || access.is_final()
            || access.is_private()
        {
            true => Dispatch::Direct,
            false if self.class(holder).access.is_interface() => Dispatch::Interface,
            false => Dispatch::Virtual,
        };
        Some(CallInfo {
            method,
            dispatch,
            receiver_class: (kind == InvokeKind::Interface).then_some(class),
            appendix: None,
        })
    }

    fn resolved_constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        let is_string = matches!(self.declaration(method).0.pool().get(index), ijen_classfile::Constant::String(_));
        is_string.then_some(Constant::Object(ObjectId(1 << 20 | u32::from(index))))
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let (_, method) = self.declaration(method);
        self.lookup(receiver, method.name, method.descriptor, false)
    }

    /// Only the classes that have been asked about count as loaded.
    fn assume_unique_method(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let loaded = (1..=self.classes.borrow().len() as u32).map(ClassId);
        let concrete =
            loaded.filter(|&class| !self.class(class).access.is_abstract() && self.is_subclass(class, receiver));
        let mut targets = concrete.map(|class| self.select(class, method));
        targets.next()?.filter(|&first| targets.all(|other| other == Some(first)))
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        ObjectId(class.0)
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.load(if object.0 >> 20 == 0 { b"java/lang/Class" } else { b"java/lang/String" }).unwrap()
    }

    /// All fields are mutable here, so only the class of a mirror is read.
    fn read(&self, object: Option<ObjectId>, _: u32, _: BasicType) -> Constant {
        Constant::Int(object.unwrap().0 as i32)
    }

    fn is_profiled(&self, _: MethodId) -> bool {
        !matches!(self.profile, Profile::Missing)
    }

    fn branch_counts(&self, site: Site) -> Vec<u32> {
        if let Profile::Uniform { branch, .. } = &self.profile {
            return branch.clone();
        }
        let outcomes = match decode(self.method(site.method).code.unwrap().bytecode, site.bci).0 {
            ijen_classfile::Instruction::Switch(switch) => switch.case_count() + 1,
            _ => 2,
        };
        (0..outcomes).filter_map(|outcome| self.roll((site, outcome))).map(|roll| (roll / 2).pow(3) as u32).collect()
    }

    fn type_counts(&self, site: Site) -> TypeCounts {
        let classes = match (&self.profile, self.roll(site)) {
            (Profile::Uniform { classes, .. }, _) => classes.clone(),
            (_, Some(roll)) => {
                let names: [&[u8]; 3] = [b"java/util/ArrayList", b"java/lang/String", b"java/util/HashMap"];
                names.into_iter().skip(roll as usize % 4).take(2).filter_map(|name| self.load(name)).collect()
            }
            _ => Vec::new(),
        };
        let others = self.roll(site).map_or(0, |roll| roll as u32 / 8);
        TypeCounts { classes: classes.into_iter().map(|class| (class, 100)).collect(), others, null_seen: false }
    }

    fn has_failed(&self, site: Site, reason: Reason) -> bool {
        self.roll((site, reason)).is_some_and(|roll| roll < 3)
    }

    fn should_run(&self, pass: &'static str) -> bool {
        self.disabled.as_deref() != Some(pass) && self.roll(pass) != Some(0)
    }
}
