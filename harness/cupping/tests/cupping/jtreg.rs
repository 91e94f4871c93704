//! `cupping check` on tests that are written for OpenJDK's `jtreg`.

use crate::support::{Sandbox, java};

const TEST: &str = r#"/*
 * @test
 * @library /test/lib
 * @modules java.base/jdk.internal.misc
 * @run main/othervm -Xbatch -Dn=7 -XX:CompileCommand=compileonly,compiler.loops.TestSum::main
 *      compiler.loops.TestSum first
 * @run main compiler.loops.TestSum second
 * @run driver compiler.loops.TestSum third
 */
package compiler.loops;

import jdk.internal.misc.Unsafe;
import jdk.test.lib.Check;

public class TestSum {
    public static void main(String[] args) {
        Check.show(args[0] + Integer.getInteger("n") + Unsafe.getUnsafe().addressSize());
    }
}"#;

const LIBRARY: &str = r#"package jdk.test.lib;
public class Check {
    public static void show(String text) { System.out.println(Boolean.getBoolean("faulty") ? "wrong" : text); }
}"#;

fn suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("test/hotspot/TEST.ROOT", "external.lib.roots = ../../\n");
    sandbox.write("test/hotspot/compiler/loops/TestSum.java", TEST);
    sandbox.write("test/lib/jdk/test/lib/Check.java", LIBRARY);
    sandbox
}

#[test]
fn each_run_is_a_case_with_its_flags_arguments_libraries_and_modules() {
    let sandbox = suite();
    let target = format!("--target-java '{}' --modes tier1 --mode-flags tier1=-Dfaulty=true", java());
    sandbox.cupping(&format!("check test/hotspot --out out --no-reduce {target}")).exits(1).says("3 cases");
    let folders =
        sandbox.findings("out").into_iter().map(|finding| format!("out/{}", finding["path"].as_str().unwrap()));
    let mut expected: Vec<String> = folders.map(|folder| sandbox.read(&format!("{folder}/expected.txt"))).collect();
    expected.sort();
    assert_eq!(expected, ["first78\n[exit status 0]\n", "secondnull8\n[exit status 0]\n"]);

    // A finding holds all that it needs.
    std::fs::remove_dir_all(sandbox.path("test")).unwrap();
    sandbox.cupping("replay out").exits(1).says("-first78");
}

#[test]
fn a_tests_own_way_to_be_compiled_is_one_more_mode() {
    let sandbox = suite();
    sandbox.cupping("check test/hotspot/compiler/loops/TestSum.java --out out --strict").exits(0);
    let flags = &sandbox.json("out/summary.json")["flags"];
    assert_eq!(flags["default"]["-Xbatch"], 1);
    assert_eq!(flags["interp"]["-Dn=7"], 1);
    assert!(flags["interp"]["-Xbatch"].is_null(), "{flags:#}");
}
