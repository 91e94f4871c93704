use arbitrary::Unstructured;
use cupping_gen_bytecode::{Case, ENTROPY, generate, generate_linkage};
use ijen_classfile::symbolic::{self, Op};
use ijen_classfile::{ClassFile, Opcode, ParseOptions, assemble, instructions};
use ijen_home::Jdk;
use std::collections::BTreeSet;
use std::process::Command;

type Classes = Vec<(String, Vec<u8>)>;

fn entropy(seed: u64) -> Vec<u8> {
    let word = |index: u64| {
        let mixed = (seed << 20 | index).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 31).wrapping_mul(0x94d0_49bb_1331_11eb).to_be_bytes()
    };
    (0..ENTROPY as u64 / 8).flat_map(word).collect()
}

fn case(seed: u64) -> Case {
    generate(&mut Unstructured::new(&entropy(seed)), 25)
}

/// The output of each case on the real `java`, as one line. `link_all` also verifies the classes it never uses.
fn run(cases: &[Classes], link_all: bool) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    let mut java = Command::new(Jdk::find(None).unwrap_or_else(|error| panic!("{error}")).tool("java"));
    java.arg(format!("-Dlink={link_all}"));
    java.args(["-XX:TieredStopAtLevel=1", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/Run.java")]);
    for (index, classes) in cases.iter().enumerate() {
        let folder = root.path().join(index.to_string());

        for (name, bytes) in classes {
            let path = folder.join(format!("{name}.class"));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        java.arg(folder);
    }
    let output = java.output().unwrap();
    let lines: Vec<String> = String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect();
    assert_eq!(lines.len(), cases.len(), "{}", String::from_utf8_lossy(&output.stderr));
    lines
}

#[test]
fn cases_run_on_java_and_repeat_their_output() {
    let short = [0, 40, 400].map(|length| generate(&mut Unstructured::new(&entropy(1)[..length]), 25));
    let cases: Vec<Classes> = (0..300).map(case).chain(short).map(|case| case.classes()).collect();
    let outputs = run(&[&cases[..], &cases[..100]].concat(), true);
    for (seed, output) in outputs.iter().enumerate() {
        assert!(output.contains("state.2=") && !output.contains("FAILED"), "seed {seed}: {output}");
    }
    assert_eq!(outputs[..100], outputs[cases.len()..]);
}

#[test]
fn a_case_for_an_older_release_has_nothing_newer() {
    let generators = [generate, generate_linkage];
    let cases = (0..200).map(|seed| generators[seed as usize % 2](&mut Unstructured::new(&entropy(seed)), 8));
    for case in cases {
        assert!(!case.features().contains(&"dynamic constants"));
        assert!(case.classes().iter().all(|(_, bytes)| bytes[6] == 0 && bytes[7] <= 52));
    }
}

#[test]
fn every_opcode_is_generated_and_the_text_assembles_to_the_same_classes() {
    let mut missing = BTreeSet::from(Opcode::ALL);
    let mut unused = cupping_gen_bytecode::features();
    for case in (0..600).map(case) {
        unused.retain(|feature| !case.features().contains(feature));
        let classes = case.classes();
        assert!(assemble(&case.text()).unwrap() == classes);
        for (_, bytes) in &classes {
            for code in
                ClassFile::parse(bytes, ParseOptions::default()).unwrap().methods.iter().flat_map(|method| &method.code)
            {
                instructions(code.bytecode)
                    .for_each(|(bci, _)| _ = missing.remove(&Opcode::ALL[usize::from(code.bytecode[bci as usize])]));
            }
        }
    }
    assert_eq!((missing, unused), (BTreeSet::new(), Vec::new()));
}

#[test]
fn every_kind_of_instruction_names_a_missing_and_an_inaccessible_class() {
    let texts: Vec<String> = (0..600).map(|seed| case(seed).text()).collect();
    let generated = texts.iter().filter_map(|text| text.split("class super Base").next()).flat_map(str::lines);
    let lines: BTreeSet<&str> = generated.map(str::trim).collect();
    let instructions = "checkcast instanceof new anewarray multianewarray ldc getstatic putstatic getfield putfield \
                        invokestatic invokevirtual invokeinterface invokespecial";
    for instruction in instructions.split(' ') {
        for class in ["Missing", "Far/Hidden"] {
            let names = |line: &&str| line.starts_with(&format!("{instruction} ")) && line.contains(class);
            assert!(lines.iter().any(names), "{instruction} {class}");
        }
    }
}

#[test]
fn a_changed_instruction_usually_changes_the_output() {
    let mut cases = Vec::new();
    for seed in 0..200 {
        let mut classes = symbolic::parse(&case(seed).text()).unwrap();
        let original = symbolic::write_all(&classes).unwrap();
        let generated = classes
            .iter_mut()
            .flat_map(|class| &mut class.methods)
            .filter(|method| method.name.last().unwrap().is_ascii_digit());
        let mut sums: Vec<&mut Opcode> = generated
            .flat_map(|method| &mut method.code)
            .filter_map(|op| if let Op::Plain(opcode) = op { Some(opcode) } else { None })
            .filter(|opcode| (Opcode::Imul..=Opcode::Drem).contains(opcode))
            .collect();
        if !sums.is_empty() {
            let chosen = sums.swap_remove(seed as usize % sums.len());
            *chosen = Opcode::ALL[Opcode::Isub as usize + *chosen as usize % 4];
            cases.extend([original, symbolic::write_all(&classes).unwrap()]);
        }
    }
    let noticed = run(&cases, true).chunks(2).filter(|pair| pair[0] != pair[1]).count();
    println!("{noticed} of {} mutants changed the output", cases.len() / 2);
    assert!(noticed * 100 >= cases.len() / 2 * 60, "{noticed} of {}", cases.len() / 2);
}

#[test]
fn reduction_offers_only_valid_cases_and_ends_small() {
    let mut offered = Vec::new();
    for (seed, wanted) in (0..40).zip(["lrem", "monitorenter", "jsr", "lookupswitch"].into_iter().cycle()) {
        let has_wanted = |case: &Case| case.text().contains(wanted);
        if has_wanted(&case(seed)) {
            let reduced = case(seed).reduce(&mut |candidate| {
                offered.push(candidate.classes());
                has_wanted(candidate)
            });
            assert!(has_wanted(&reduced) && reduced.text().lines().count() < 90, "{}", reduced.text());
        }
    }
    assert!(offered.len() > 300);
    let sample: Vec<Classes> = offered.into_iter().step_by(4).collect();
    assert_eq!(run(&sample, true).into_iter().find(|output| output.contains("VerifyError")), None);
}

#[test]
fn linkage_cases_meet_every_kind_of_verdict() {
    let cases: Vec<Case> = (0..300).map(|seed| generate_linkage(&mut Unstructured::new(&entropy(seed)), 25)).collect();
    let classes: Vec<Classes> = cases.iter().map(Case::classes).collect();
    assert!(std::iter::zip(&cases, &classes).all(|(case, classes)| assemble(&case.text()).unwrap() == *classes));
    let output = run(&classes, false).concat();
    assert!(!output.contains("FAILED"));
    let errors = "AbstractMethod ClassCircularity ClassFormat ExceptionInInitializer IllegalAccess IncompatibleClassChange \
                  Instantiation NoClassDefFound NoSuchField NoSuchMethod Verify";
    errors.split(' ').for_each(|error| assert!(output.contains(&format!("=java.lang.{error}Error")), "{error}"));
    let counts = [".m ", "=links", "=resolved"].map(|outcome| output.matches(outcome).count());
    assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
    let reduced = cases[0].clone().reduce(&mut |case| case.text().contains("probe1"));
    assert_eq!(reduced.classes().len(), 2);
}
