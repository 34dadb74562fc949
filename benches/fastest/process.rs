//! A peer in Python, as a process that times one row on request.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub const NAMES: [&str; 5] = ["NumPy", "SciPy", "MKL", "PyTorch", "JAX"];

pub struct Peer {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    /// In the first interpreter that has it, on the inputs in this file.
    pub fn start(name: &str, inputs: &str) -> Option<Self> {
        let interpreters = std::env::var_os("VARIATE_PYTHON").unwrap_or_else(|| "python3".into());
        std::env::split_paths(&interpreters).find_map(|python| {
            let mut command = Command::new(python);
            command.args([
                concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/peers.py"),
                name,
                inputs,
            ]);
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
