//! The JDK's `javac`, kept warm in a server process.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use ijen::Jdk;
use tempfile::TempDir;

use crate::case::files::{self, Files};
use crate::process::server::{PerWorker, Server};
use crate::process::{self, janitor};

/// The Java end of [`Server`], which every driver written in Java is compiled with.
pub const WIRE: (&str, &str) = ("cupping/Wire.java", include_str!("Wire.java"));
const COMPILER: (&str, &str) = ("cupping/Compiler.java", include_str!("Compiler.java"));

/// Each server has to warm up by itself, and compiling is a small part of a case.
const WORKERS_PER_SERVER: usize = 4;
const LIMIT: Duration = Duration::from_secs(600);

pub struct Javac {
    java: PathBuf,
    driver: TempDir,
    servers: PerWorker<Option<Server>>,
}

impl Javac {
    pub fn new(jdk: &Jdk, workers: usize) -> Result<Javac> {
        let driver = janitor::scratch_folder()?;
        files::write(driver.path(), &files::from_text([WIRE, COMPILER]))?;
        Ok(Javac { java: jdk.tool("java"), driver, servers: PerWorker::new(workers.div_ceil(WORKERS_PER_SERVER)) })
    }

    /// The class files of the `.java` files among `files`, or the compiler's errors.
    pub fn compile(&self, files: &Files, options: &[String]) -> Result<Result<Files, String>> {
        let options = options.join("\n");
        let mut request = vec![options.as_bytes()];
        request.extend(files::with_extension(files, ".java").flat_map(|(path, text)| [path.as_bytes(), text]));

        let mut slot = self.servers.mine();
        let mut server = slot.take().map_or_else(|| self.start(), Ok)?;
        let mut answer = match server.ask(&request, LIMIT)? {
            Ok(answer) => answer.into_iter(),
            Err(stop) => {
                return Ok(Err(format!("javac failed ({stop:?}):\n{}", String::from_utf8_lossy(&server.new_log()?))));
            }
        };
        *slot = Some(server);

        let errors = answer.next().unwrap_or_default();
        if !errors.is_empty() {
            return Ok(Err(String::from_utf8_lossy(&errors).trim_end().to_owned()));
        }
        let mut classes = Files::new();
        while let (Some(path), Some(bytes)) = (answer.next(), answer.next()) {
            classes.insert(String::from_utf8(path)?, bytes);
        }
        Ok(Ok(classes))
    }

    fn start(&self) -> Result<Server> {
        let mut command = process::command(&self.java);
        // C2 would need thousands of cases to repay its own compilations.
        command.args(["-XX:TieredStopAtLevel=1", "-Xss16m", "-XX:-UsePerfData"]);
        // An old generation that starts small is collected early, and so does not creep up over a long run.
        command.args(["-XX:+UseSerialGC", "-Xmn128m", "-Xms192m", "-Xmx1g"]);
        command.args(
            ["api", "code", "platform", "util"]
                .map(|name| format!("--add-exports=jdk.compiler/com.sun.tools.javac.{name}=ALL-UNNAMED")),
        );
        command.arg(self.driver.path().join(COMPILER.0));
        Server::start("javac", command)
    }
}
