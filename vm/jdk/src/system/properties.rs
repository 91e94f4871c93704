//! The system properties that come from the VM.

use ijen_runtime::{Handle, JResult, Thread};

use crate::{java, library};

const BOOT_LIBRARY_PATH: &str = "sun.boot.library.path";

/// The VM's identity, which the command line cannot replace.
const FIXED: [[&str; 2]; 8] = [
    ["java.vm.specification.name", "Java Virtual Machine Specification"],
    ["java.vm.specification.vendor", "Oracle Corporation"],
    ["java.vm.specification.version", "25"],
    ["java.vm.name", "ijen 64-Bit Server VM"],
    ["java.vm.vendor", "ijen"],
    ["java.vm.version", env!("CARGO_PKG_VERSION")],
    ["jdk.debug", "release"],
    ["sun.management.compiler", "ijen Tiered Compilers"],
];

/// Names and values in turn. The library lets a later pair replace an earlier one.
pub fn as_array(thread: &mut Thread) -> JResult<Handle> {
    let config = &library().config;
    let home = config.java_home.to_string_lossy();
    // The command line adds to this path, since the JDK cannot do without its own libraries.
    let added = config.properties.iter().filter(|(name, _)| name == BOOT_LIBRARY_PATH).map(|(_, value)| value);
    let boot_library_path = added.fold(format!("{home}/lib"), |path, added| format!("{path}:{added}"));
    let user_libraries = std::env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
    let library_path = format!("{user_libraries}/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib");
    let appended: Vec<_> = config.boot_class_path.iter().map(|path| path.to_string_lossy()).collect();
    let appended = appended.join(":");

    let mut pairs = vec![["java.home", &home], ["java.library.path", &library_path]];
    pairs.extend(config.properties.iter().map(|(name, value)| [name.as_str(), value.as_str()]));
    pairs.extend(FIXED);
    pairs.push([BOOT_LIBRARY_PATH, &boot_library_path]);
    if !appended.is_empty() {
        pairs.push(["jdk.boot.class.path.append", &appended]);
    }
    java::strings(thread, pairs.as_flattened())
}
