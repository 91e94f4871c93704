//! Linker flags that let an executable stand in for `libjvm.so`.
//!
//! The JDK's native libraries name `libjvm.so` as a dependency and import the `JVM_*` functions from it. An executable
//! with that soname satisfies the dynamic linker, so HotSpot's library is never loaded. Cargo passes linker flags to the
//! package that asks for them alone, so every package whose binaries or tests boot the VM calls this from its `build.rs`.

/// Gives the package's executables the soname `libjvm.so` and exports the VM's C interface from them.
pub fn pose_as_libjvm() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so");
    for pattern in ["JVM_*", "JNI_*", "jio_*"] {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={pattern}");
    }
}
