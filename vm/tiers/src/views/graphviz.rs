//! `-XX:GraphFolder`: the IR after each pass as a Graphviz file, with one box per block.

use std::fs;
use std::io::Result;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use ijen_optimizer::ir::{Cfg, Graph};

use crate::log::Task;

/// Keeps the files in the order of the passes, which may repeat.
static SEQUENCE: AtomicU32 = AtomicU32::new(0);

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\l"))
}

pub fn save(folder: &Path, task: Task, pass: &str, graph: &Graph) -> Result<()> {
    let (cfg, text) = (Cfg::new(graph), graph.to_string());
    let title = quoted(&format!("{:?} after {pass}", task.method));
    let mut dot = format!("digraph {{\n  label={title} labelloc=t\n  node [shape=box fontname=monospace]\n");
    // The text form has a heading, then each block in this order, starting on a line that is not indented.
    for (index, (&block, lines)) in cfg.order.iter().zip(text.trim_end().split("\nb").skip(1)).enumerate() {
        dot += &format!("  b{index} [label={}]\n", quoted(&format!("b{lines}\n")));
        for target in graph[block].exit.successors().into_iter().map(|successor| cfg.position(successor)) {
            dot += &format!("  b{index} -> b{target}{}\n", if target <= index { " [style=dashed]" } else { "" });
        }
    }
    fs::create_dir_all(folder)?;
    let sequence = SEQUENCE.fetch_add(1, Ordering::Relaxed);
    fs::write(folder.join(format!("{sequence:04}-compilation{}-{}.dot", task.id, pass.replace(' ', "-"))), dot + "}\n")
}
