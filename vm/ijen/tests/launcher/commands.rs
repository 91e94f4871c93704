//! The ways to name a program, and the ways to get that wrong.

use std::fs;

use crate::support::{FOLDER, JDK, agree, ijen, succeed, summary, tool, write};

#[test]
fn a_class_gets_its_arguments_properties_and_assertions() {
    write("options", "-Dgreeting=\"grüß dich\" # a comment\r\n-ea:Echo\r\n");
    agree(0, &["@options", "Echo", "", "é €", "@options", "-version"]);
    agree(0, &["-XX:+UseSerialGC", "-Xss20m", "-cp", "absent:classes/", "InstanceMain"]);
}

#[test]
fn a_jar_may_name_other_jars_and_start_with_a_script() {
    write("manifest", "Main-Class: Echo\r\nClass-Path: lib/echo.jar\r\n");
    fs::create_dir_all(FOLDER.join("lib")).unwrap();
    succeed(tool("jar").args(["cf", "lib/echo.jar", "-C", "classes", "Echo.class"]));
    succeed(tool("jar").args(["cfm", "app.jar", "manifest"]));
    write("app.sh", [b"#!/bin/sh\nexec java -jar $0\n".to_vec(), fs::read(FOLDER.join("app.jar")).unwrap()].concat());
    agree(0, &["-jar", "app.sh", "one"]);
    agree(0, &["-cp", "lib/*", "Echo"]);
    agree(0, &["-Xbootclasspath/a:lib/echo.jar", "-cp", "absent", "Echo"]);
    agree(1, &["-jar", "lib/echo.jar"]);
    agree(1, &["-jar", "manifest"]);
    agree(1, &["-jar", "absent.jar"]);
}

#[test]
fn a_boot_jar_with_damaged_data_lacks_the_class() {
    succeed(tool("jar").args(["cfM", "whole.jar", "-C", "classes", "Echo.class"]));
    let mut jar = fs::read(FOLDER.join("whole.jar")).unwrap();
    // The first entry's data follows its header, name and extra field. No kind of block starts with three ones.
    let data = 30 + usize::from(jar[26]) + usize::from(jar[28]);
    jar[data] = 0xff;
    write("damaged.jar", jar);
    let run = ijen().args(["-Xbootclasspath/a:damaged.jar", "-cp", "absent", "Echo"]).output().unwrap();
    let (status, _, err) = summary(run);
    assert!(status == Some(1) && err.contains("ClassNotFoundException: Echo"), "{status:?}: {err}");
}

#[test]
fn a_module_sees_only_what_is_exported_to_it() {
    write("module/module-info.java", "module app {}");
    let main = r#"package p; public class Main { public static void main(String[] args) {
        System.out.println(Main.class.getModule());
        try { jdk.internal.misc.VM.isBooted(); } catch (IllegalAccessError e) { System.out.println(e.getMessage()); }
    } }"#;
    write("module/p/Main.java", main);
    let exports = "--add-exports=java.base/jdk.internal.misc=app";
    succeed(tool("javac").args([exports, "-d", "modules/app", "module/module-info.java", "module/p/Main.java"]));
    agree(0, &["-p", "modules", "-m", "app/p.Main"]);
    agree(0, &["-p", "modules", exports, "-m", "app/p.Main"]);
    agree(1, &["-p", "modules", "-m", "app"]);
    agree(1, &["-m", "absent"]);
    agree(0, &["--list-modules"]);
}

#[test]
fn a_source_file_is_compiled_first() {
    write("Script.java", "void main(String[] args) { IO.println(\"from source: \" + List.of(args)); }");
    agree(0, &["Script.java", "a", "b"]);
}

#[test]
fn mistakes_get_javas_words_and_status() {
    write("classes/Damaged.class", [0xCA, 0xFE, 0xBA, 0xBE, 0, 0]);
    for arguments in [&["Absent"][..], &["Damaged"], &["java.lang.String"], &["-Xmx1k", "Echo"], &["-XX:+Misspelled"]] {
        agree(1, arguments);
    }
}

#[test]
fn the_version_names_the_jdk() {
    let (status, _, err) = summary(ijen().arg("-version").output().unwrap());
    assert_eq!(status, Some(0));
    assert!(err.contains(&format!("version \"{}\"", JDK.version())) && err.contains(&JDK.to_string()), "{err}");
}

#[test]
fn javap_prints_what_the_jdks_does() {
    let arguments = ["-c", "-p", "classes/Echo.class"];
    let ours = summary(ijen().arg("javap").args(arguments).output().unwrap());
    assert_eq!(ours, summary(tool("javap").args(arguments).output().unwrap()));
}
