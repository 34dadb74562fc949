//! A peer in another language, as a process that times one row on request.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Peer {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    /// Runs one of `scripts/` in the first interpreter that has what it needs.
    pub fn start(script: &str, arguments: &[&str]) -> Option<Self> {
        let (variable, usual) = if script.ends_with(".jl") {
            ("VARIATE_JULIA", "julia")
        } else {
            ("VARIATE_PYTHON", "python3")
        };
        let interpreters = std::env::var_os(variable).unwrap_or_else(|| usual.into());
        std::env::split_paths(&interpreters).find_map(|interpreter| {
            let mut command = Command::new(interpreter);
            command
                .arg(format!("{}/../scripts/{script}", env!("CARGO_MANIFEST_DIR")))
                .args(arguments);
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
            let mut peer = Self { answers: BufReader::new(child.stdout.take()?).lines(), child };
            (peer.answers.next()?.ok()? == "ready").then_some(peer)
        })
    }

    /// The best time of one turn, in nanoseconds an element, unless the peer lacks this work.
    pub fn turn(&mut self, row: &str) -> Option<f64> {
        writeln!(self.child.stdin.as_mut()?, "{row}").expect("a peer has stopped");
        self.answers.next().and_then(Result::ok).expect("a peer has stopped").parse().ok()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.child.wait();
    }
}
