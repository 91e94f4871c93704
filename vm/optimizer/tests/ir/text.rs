//! The parser's errors and the verifier's, on graphs written by hand.

use ijen_optimizer::ir::Graph;
use ijen_optimizer::verify;

const COUNT: &str = "graph m1 call
b0 (v1 i32) 1
  jump (int 0) b1
b1 (v2 i32) 10
  s0 m1 2 reexecute none (v1 v2) () () ()
  v3 void = poll () s0
  v4 i32 = compare lt (v2 v1)
  branch (v4) b2 b3 0.9
b2 () 9
  v5 i32 = binary add (v2 int 1)
  jump (v5) b1
b3 () 1
  return (v2)
";

fn problem_after(from: &str, to: &str) -> String {
    assert!(COUNT.contains(from));
    match COUNT.replace(from, to).parse::<Graph>() {
        Ok(graph) => verify(&graph).unwrap_err().problem,
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_graph_prints_as_it_was_written() {
    let graph: Graph = COUNT.parse().unwrap();
    assert_eq!(verify(&graph), Ok(()));
    assert_eq!(graph.to_string(), COUNT);
}

#[test]
fn the_parser_names_the_line() {
    assert_eq!(problem_after("binary add", "binary plus"), "line 10: expected Binary, found `plus`");
    assert_eq!(problem_after("() s0", "() s1"), "line 6: expected a state that is defined above, found `s1`");
    assert!(problem_after("  return (v2)\n", "").ends_with("found `the end`"));
}

#[test]
fn the_verifier_finds_each_kind_of_fault() {
    for (from, to, problem) in [
        ("return (v2)", "return (v5)", "does not dominate"),
        ("(v1 v2) ()", "(v1 v4) ()", "does not dominate"),
        ("(v1 v2) ()", "(v1 v9) ()", "virtual object is not described"),
        ("v2 int 1", "v2 long 1", "wrong types"),
        ("jump (v5)", "jump ()", "wrong arguments"),
        ("reexecute", "resume", "cannot re-execute"),
        ("return (v2)", "jump () b2", "only a jump may lead to a merge"),
        ("jump (int 0) b1", "branch (v1) b1 b2 0.5", "irreducible"),
        ("poll ()", "call link catch ()", "a try follows"),
    ] {
        let found = problem_after(from, to);
        assert!(found.contains(problem), "{to}: {found}");
    }
}
