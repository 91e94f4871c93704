//! What `-XX:+PrintEvents` writes for tools: a line of JSON on the standard error for each event.

use serde::{Deserialize, Serialize};

/// Sets an event apart from what the program prints.
const MARK: &str = "ijen-event ";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// An optional pass is about to run. `number` is what `-XX:PassLimit` counts.
    PassRun { number: u64, pass: String, method: String },
    /// A stage of the optimizer has run on a method that `-XX:CompileCommand=print` names.
    Graph { method: String, stage: String, text: String },
    /// A deoptimization gives frames the objects or locks that the code of `method` had left out.
    Rebuild { method: String },
}

impl Event {
    pub(crate) fn print(&self) {
        // One write, so that no other thread's output gets into the line.
        let line = format!("{MARK}{}\n", serde_json::to_string(self).expect("an event has only strings and numbers"));
        eprint!("{line}");
    }

    /// The events in a run's error output.
    pub fn read_all(output: &str) -> Vec<Event> {
        output.lines().filter_map(|line| serde_json::from_str(line.split_once(MARK)?.1).ok()).collect()
    }
}
