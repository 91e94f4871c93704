mod analysis;
mod damage;
mod library;
mod text;

use ijen_classfile::{ClassFile, Classes, LoadFailed, ParseOptions};
use ijen_home::Jdk;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find(None).unwrap_or_else(|error| panic!("{error}")));

/// The class files of `java.base`, by name.
static LIBRARY: LazyLock<BTreeMap<Vec<u8>, Vec<u8>>> = LazyLock::new(|| {
    fn collect(folder: &Path, classes: &mut BTreeMap<Vec<u8>, Vec<u8>>) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                collect(&path, classes);
            } else if path.extension().is_some_and(|it| it == "class") && !path.ends_with("module-info.class") {
                let bytes = std::fs::read(path).unwrap();
                classes.insert(parse(&bytes).name().to_vec(), bytes);
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let mut jimage = Command::new(JDK.tool("jimage"));
    jimage.args(["extract", "--include", "regex:/java.base/.*", "--dir"]).arg(folder.path());
    assert!(jimage.arg(JDK.home().join("lib/modules")).status().unwrap().success());
    let mut classes = BTreeMap::new();
    collect(folder.path(), &mut classes);
    assert!(classes.len() > 7000);
    classes
});

fn parse(bytes: &[u8]) -> ClassFile<'_> {
    ClassFile::parse(bytes, ParseOptions { preview_enabled: true, ..ParseOptions::default() }).unwrap()
}

/// Resolves names for the verification of one class: to that class, then to the library.
/// The flag says that the class is a second one of its name, which the library's classes do not extend.
struct Loader<'a>(&'a ClassFile<'a>, bool);

impl<'a> Loader<'a> {
    /// A class and its superclasses. Those always come from the library.
    fn chain(&self, name: &[u8]) -> Result<Vec<ClassFile<'a>>, LoadFailed> {
        let options = ParseOptions { trusted: true, preview_enabled: true, name: None };
        let load = |name: &[u8]| LIBRARY.get(name).map(|bytes| ClassFile::parse(bytes, options).unwrap());
        let first = if name == self.0.name() { self.0.clone() } else { load(name).ok_or(LoadFailed)? };
        Ok(std::iter::successors(Some(first), |class| load(class.super_name()?)).collect())
    }
}

impl Classes for Loader<'_> {
    fn is_interface(&mut self, name: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.chain(name)?[0].access.is_interface())
    }

    fn is_subclass(&mut self, name: &[u8], superclass: &[u8]) -> Result<bool, LoadFailed> {
        let is_shadowed = self.1 && superclass == self.0.name() && name != superclass;
        Ok(self.chain(name)?.iter().any(|class| class.name() == superclass) && !is_shadowed)
    }

    fn superclasses(&mut self, name: &[u8]) -> Result<Vec<Vec<u8>>, LoadFailed> {
        Ok(self.chain(name)?[1..].iter().map(|class| class.name().to_vec()).collect())
    }

    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, LoadFailed> {
        let package = |class: &ClassFile| class.name().rsplitn(2, |&byte| byte == b'/').nth(1).map(<[u8]>::to_vec);
        let found = self.chain(class)?.iter().find_map(|class| {
            let field = class.fields.iter().find(|field| field.name == name && field.descriptor == descriptor);
            let access =
                field.map(|field| field.access).or(class.method(name, descriptor).map(|method| method.access))?;
            Some(access.is_protected() && package(class) != package(self.0))
        });
        Ok(found == Some(true))
    }
}
