//! The library tells the VM of modules, and asks it for the boot loader's packages.

use std::collections::BTreeSet;

use ijen_classfile::mutf8;
use ijen_runtime::loading::{ModuleDefinition, modules};
use ijen_runtime::{BootField, ClassRef, Handle, JResult, Loader, Module, Thread, Topic};

use super::internal_name;
use crate::natives::{Natives, natives};
use crate::{java, library};

static NAME: BootField = BootField::new("java/lang/Module", "name");

pub const NATIVES: Natives = natives! {
    "java/lang/Module" {
        "defineModule0" => define,
        "addReads0" => add_reads,
        "addExports0" => add_exports,
        "addExportsToAll0" => |thread: &mut Thread, from: Handle, name: Handle| add_exports(thread, from, name, None),
        "addExportsToAllUnnamed0" => add_exports_to_all_unnamed,
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" => |_: &mut Thread, module: Handle| modules().set_boot_unnamed(module),
        "getSystemPackageNames" => package_names,
        "getSystemPackageLocation" => package_location,
    }
};

fn define(
    thread: &mut Thread,
    module: Handle,
    is_open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    packages: Option<Handle>,
) -> JResult<()> {
    let name = thread.non_null(module.get_ref(thread, NAME.offset()))?.to_rust_string();
    let names = packages.into_iter().flat_map(|array| (0..array.length()).map(move |index| (array, index)));
    let packages = names.filter_map(|(array, index)| array.element(thread, index)).map(internal_name).collect();
    let [version, location] = [version, location].map(|text| text.map(Handle::to_rust_string));
    Topic::ModuleLoad.log(format_args!("{name} location: {}", location.as_deref().unwrap_or("null")));
    let definition = ModuleDefinition { name, is_open, version, location, packages };
    modules().define(thread, module, definition)
}

fn add_reads(thread: &mut Thread, from: Handle, to: Option<Handle>) {
    Module::of(thread, from).add_reads(to.map(|to| Module::of(thread, to)));
}

fn add_exports(thread: &mut Thread, from: Handle, package: Handle, to: Option<Handle>) -> JResult<()> {
    let to = to.map(|to| Module::of(thread, to));
    Module::of(thread, from).add_exports(&internal_name(package), to).map_err(|error| thread.raise(error))
}

fn add_exports_to_all_unnamed(thread: &mut Thread, from: Handle, package: Handle) -> JResult<()> {
    Module::of(thread, from).add_exports_to_all_unnamed(&internal_name(package)).map_err(|error| thread.raise(error))
}

/// Where a class was found; `None` for one that was generated.
fn location_of(class: ClassRef) -> Option<String> {
    let of_module = class.module().location().map(str::to_owned);
    of_module.or_else(|| library().boot_path.appended_source(&class.name)).filter(|_| !class.package().is_empty())
}

/// Those from which a class has been loaded.
fn package_names(thread: &mut Thread) -> JResult<Handle> {
    let classes = Loader::boot().defined_classes().into_iter().filter(|&class| location_of(class).is_some());
    let packages: BTreeSet<_> = classes.map(|class| class.package()).collect();
    java::strings(thread, &packages.into_iter().map(mutf8::to_str).collect::<Vec<_>>())
}

fn package_location(thread: &mut Thread, name: Handle) -> JResult<Option<Handle>> {
    let (name, classes) = (internal_name(name), Loader::boot().defined_classes());
    let location = classes.into_iter().filter(|class| class.package() == name).find_map(location_of);
    location.map(|location| thread.new_string(&location)).transpose()
}
