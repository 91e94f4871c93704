//! Reduces Java source on its syntax tree: first it cuts, then it folds what is left together as a person would.
//!
//! The edits know nothing of types and need not keep the program's meaning. `javac` and the JVMs judge each one.

mod cut;
mod inline;
mod syntax;

use std::collections::HashSet;

use anyhow::{Context, Result};
use tree_sitter::{Parser, Tree};

use super::{Accepts, replaced};
use crate::case::files::{self, Files};
use crate::triage::minimize;
use syntax::{Edit, Syntax};

/// Offers the edits of one kind, outermost first.
type Pass = fn(&Syntax) -> Vec<Edit>;

const PASSES: [Pass; 15] = [
    cut::variables,
    cut::parameters,
    inline::methods,
    inline::classes,
    cut::results,
    inline::assignments,
    inline::variables,
    inline::counters,
    inline::loops,
    cut::statements,
    cut::branches,
    cut::switches,
    cut::control_in_expressions,
    cut::expressions,
    cut::modifiers,
];

/// With `renames`, the numbers that a generator puts on its names go too.
pub fn reduce(mut files: Files, renames: bool, accepts: Accepts) -> Result<()> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_java_orchard::LANGUAGE.into()).map_err(anyhow::Error::msg)?;
    let paths: Vec<String> = files::with_extension(&files, ".java").map(|(path, _)| path.to_owned()).collect();
    loop {
        let before = files.clone();
        for path in &paths {
            let text = String::from_utf8_lossy(&files[path]).into_owned();
            let mut source = Source::new(text, &mut parser, |text| accepts(&replaced(&files, path, text)))?;
            source.drop_items()?;
            source.run(cut::checksums, false)?;
            for pass in PASSES {
                source.run(pass, true)?;
            }
            if renames && source.text.as_bytes() == files[path] {
                source.run(cut::numbers_of_names, true)?;
                return Ok(());
            }
            let text = source.text;
            files = replaced(&files, path, &text);
        }
        if files == before {
            return Ok(());
        }
    }
}

struct Source<'a, F> {
    text: String,
    tree: Tree,
    /// The names that it declared at the start.
    names: HashSet<String>,
    parser: &'a mut Parser,
    accepts: F,
}

impl<'a, F: FnMut(&str) -> Result<bool>> Source<'a, F> {
    fn new(text: String, parser: &'a mut Parser, accepts: F) -> Result<Self> {
        let tree = parser.parse(&text, None).context("the Java parser gave up")?;
        let names = Syntax::new(&text, &tree).declared().map(str::to_owned).collect();
        Ok(Source { text, tree, names, parser, accepts })
    }

    fn syntax(&self) -> Syntax<'_> {
        Syntax::new(&self.text, &self.tree)
    }

    /// Takes `text` if it still fails. What plainly cannot compile is not worth asking `javac` about.
    fn attempt(&mut self, text: String) -> Result<bool> {
        let tree = self.parser.parse(&text, None).context("the Java parser gave up")?;
        let is_broken = tree.root_node().has_error() && !self.tree.root_node().has_error()
            || Syntax::new(&text, &tree).undeclared().any(|name| self.names.contains(name));
        let is_taken = !is_broken && text != self.text && (self.accepts)(&text)?;
        if is_taken {
            (self.text, self.tree) = (text, tree);
        }
        Ok(is_taken)
    }

    fn run(&mut self, pass: Pass, must_shrink: bool) -> Result<()> {
        let (mut edits, mut index) = (pass(&self.syntax()), 0);
        while let Some(edit) = edits.get(index) {
            let text = syntax::apply(&self.text, edit);
            if (!must_shrink || size(&text) < size(&self.text)) && self.attempt(text)? {
                edits = pass(&self.syntax());
            } else {
                index += 1;
            }
        }
        Ok(())
    }

    /// Drops members and statements, many at a time.
    fn drop_items(&mut self) -> Result<()> {
        let (mut lists, mut index) = (cut::lists(&self.syntax()), 0);
        while let Some(items) = lists.get(index) {
            let text = self.text.clone();
            let kept = minimize((0..items.len()).collect(), |kept| {
                let dropped = (0..items.len()).filter(|item| kept.binary_search(item).is_err());
                self.attempt(syntax::apply(&text, &dropped.map(|item| (items[item].clone(), String::new())).collect()))
            })?;
            if kept.len() < items.len() {
                lists = cut::lists(&self.syntax());
            }
            index += 1;
        }
        Ok(())
    }
}

/// Every edit has to make this less, so reduction ends.
fn size(text: &str) -> [usize; 3] {
    let lines = text.lines().filter(|line| !line.trim().is_empty()).count();
    [lines, text.chars().filter(|letter| letter.is_alphabetic()).count(), text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The edits of one pass, each applied by itself.
    fn offers(pass: Pass, text: &str) -> Vec<String> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_java_orchard::LANGUAGE.into()).unwrap();
        let tree = parser.parse(text, None).unwrap();
        pass(&Syntax::new(text, &tree)).iter().map(|edit| syntax::apply(text, edit)).collect()
    }

    #[test]
    fn a_method_moves_into_its_caller() {
        let text = "class A {\n  static int f(int x) {\n    g();\n    return x + 1;\n  }\n\n  void m() {\n    h(2 * f(3));\n  }\n}\n";
        assert_eq!(
            offers(inline::methods, text)[0],
            "class A {\n  void m() {\n    g();\n    h(2 * (3 + 1));\n  }\n}\n"
        );
    }

    #[test]
    fn a_class_merges_with_its_superclass() {
        let text = "class A {\n    int n;\n    void f() {}\n}\nclass B extends A {\n    void f() { g(); }\n}\n";
        let [dropped, merged] = &offers(inline::classes, text)[..] else { panic!() };
        assert_eq!(dropped, "class A {\n    int n;\n    void f() {}\n}\n");
        assert_eq!(merged, "class A {\n    int n;\n    void f() { g(); }\n}\n");
    }

    #[test]
    fn a_lone_case_becomes_an_if_and_an_unused_result_goes() {
        let text = "int f() {\n  switch (n) {\n    case 1: g();\n  }\n  return 1;\n}\n";
        assert_eq!(offers(cut::switches, text), ["int f() {\n  if ((n) == 1) g();\n  return 1;\n}\n"]);
        assert_eq!(offers(cut::results, text), ["void f() {\n  switch (n) {\n    case 1: g();\n  }\n}\n"]);
    }

    #[test]
    fn an_assignment_moves_into_the_next_statement() {
        let text = "int f(int x) {\n  x *= 1 + 2;\n  return x;\n}\n";
        assert_eq!(offers(inline::assignments, text), ["int f(int x) {\n  return x * (1 + 2);\n}\n"]);
    }

    #[test]
    fn a_counter_stands_in_for_a_changing_number() {
        let text = "void f() {\n  long s = 1;\n  for (int i = 0; i < 9; i++) {\n    s = s * 3;\n    g(s);\n  }\n}\n";
        assert_eq!(
            offers(inline::counters, text),
            ["void f() {\n  for (int i = 0; i < 9; i++) {\n    g(i);\n  }\n}\n"]
        );
    }

    #[test]
    fn a_field_that_is_never_set_is_zero() {
        let text = "class A {\n  static int n;\n  int m = g(n);\n}\n";
        assert_eq!(offers(inline::variables, text)[0], "class A {\n  int m = g(0);\n}\n");
    }

    #[test]
    fn branches_lose_needless_braces() {
        let text = "void f() {\n  if (a) {\n    return;\n  }\n  if (b) {} else {\n    g();\n  }\n}\n";
        let [jump, turned] = &offers(cut::branches, text)[..] else { panic!() };
        assert!(jump.contains("if (a) return;\n") && turned.contains("if (!(b)) {\n    g();\n  }\n"), "{jump}{turned}");
    }

    #[test]
    fn the_test_of_a_conditional_stays_without_its_values() {
        let text = "void f(int x) {\n  Object o = x > 1 ? new A() : new B();\n}\n";
        assert_eq!(offers(cut::control_in_expressions, text), ["void f(int x) {\n  if (x > 1) {}\n}\n"]);
    }

    #[test]
    fn a_constructor_argument_becomes_an_initializer() {
        let text = "class A {\n  int n;\n  A(int n) {\n    this.n = n;\n  }\n  A a = new A(5);\n}\n";
        assert!(
            offers(cut::parameters, text).contains(&"class A {\n  int n = 5;\n  A() {}\n  A a = new A();\n}\n".into())
        );
    }
}
