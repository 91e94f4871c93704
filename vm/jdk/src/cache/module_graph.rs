//! Keeps the descriptors and the configuration of the JDK's modules, which `ModuleBootstrap` otherwise builds at every
//! start. It looks for them in `ArchivedModuleGraph`, and checks itself that they suit the main module.

use ijen_runtime::{BootField, Handle, JResult, Thread, Value, vm};

use super::objects;
use crate::{java, library};

const GRAPH_CLASS: &str = "jdk/internal/module/ArchivedModuleGraph";
const FINDERS: &str = "jdk/internal/module/SystemModuleFinders";
const SYSTEM_MODULES: &str = "jdk/internal/module/SystemModules";

static GRAPH: BootField = BootField::new(GRAPH_CLASS, "archivedModuleGraph");

/// The `jdk.module.` properties that have no bearing on which modules there are.
const HARMLESS: [&str; 6] = ["main", "addopens", "addexports", "addreads", "enable.native.access", "illegal.native"];

/// Just before the second phase of booting. A run without the cache goes this way too, and so has the same hashes.
pub fn provide(thread: &mut Thread) -> JResult<()> {
    let config = &library().config;
    let alters_graph = |name: &str| match name.strip_prefix("jdk.module.") {
        Some(option) => !HARMLESS.iter().any(|harmless| option.starts_with(harmless)),
        None => name.starts_with("jdk.system.module."),
    };
    if config.properties.iter().any(|(name, _)| alters_graph(name)) {
        return Ok(());
    }
    let main = config.property("jdk.module.main");
    let (key, hash_state) = (format!("modules {main:?}"), thread.hash_state.get());
    let holder = java::initialize(thread, GRAPH_CLASS)?.get().mirror();
    thread.scope(|thread| {
        let noted = vm().archive.note(key.as_bytes());
        match noted.map(|bytes| objects::decode(thread, bytes)).transpose()?.flatten() {
            Some(graph) => holder.set_ref(GRAPH.offset(), Some(graph)),
            None => {
                build(thread, main)?;
                let graph = holder.get_ref(thread, GRAPH.offset()).filter(|_| noted.is_none() && super::is_in_use());
                if let Some(bytes) = graph.and_then(|graph| objects::encode(thread, graph)) {
                    vm().archive.add_note(key.as_bytes(), &bytes);
                }
            }
        }
        // The program's identity hashes must not depend on whether the graph had to be built.
        thread.hash_state.set(hash_state);
        Ok(())
    })
}

/// The library's own steps for a main module that the image has a ready resolution for. For any other, does nothing.
fn build(thread: &mut Thread, main: Option<&str>) -> JResult<()> {
    let main = Value::from(main.map(|name| thread.new_string(name)).transpose()?);
    let resolved = "systemModules(Ljava/lang/String;)Ljdk/internal/module/SystemModules;";
    let Some::<Handle>(modules) = java::call(thread, FINDERS, resolved, &[main])?.object() else { return Ok(()) };
    let modules = [Value::from(modules)];
    let splits = java::call(thread, SYSTEM_MODULES, "hasSplitPackages()Z", &modules)?;
    let incubates = java::call(thread, SYSTEM_MODULES, "hasIncubatorModules()Z", &modules)?;
    let reads = java::call(thread, SYSTEM_MODULES, "moduleReads()Ljava/util/Map;", &modules)?;
    let of = "of(Ljdk/internal/module/SystemModules;)Ljava/lang/module/ModuleFinder;";
    let finder = java::call(thread, FINDERS, of, &modules)?;
    let from_reads = "(Ljava/lang/module/ModuleFinder;Ljava/util/Map;)V";
    let configuration = java::construct(thread, "java/lang/module/Configuration", from_reads, &[finder, reads])?.into();
    let mapping = "mappingFunction(Ljava/lang/module/Configuration;)Ljava/util/function/Function;";
    let loaders = java::call(thread, "jdk/internal/module/ModuleLoaderMap", mapping, &[configuration])?;
    let added = java::call(thread, "java/util/Set", "of()Ljava/util/Set;", &[])?;
    let archive = "archive(ZZLjava/lang/module/ModuleFinder;Ljava/lang/module/Configuration;\
                   Ljava/util/function/Function;Ljava/lang/String;Ljava/util/Set;)V";
    java::call(thread, GRAPH_CLASS, archive, &[splits, incubates, finder, configuration, loaders, main, added])
        .map(drop)
}
