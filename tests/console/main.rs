//! The real binary in a pseudo-terminal, on the demo's fleet.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod device;
mod tour;

use harness::{Program, Terminal};

const ROLLWAVE: &str = env!("CARGO_BIN_EXE_rollwave");

fn demo(stores: usize) -> Program {
    Program::new(ROLLWAVE).args(["demo", "--stores", &stores.to_string()])
}

/// Returns once the first frame is whole.
fn open(program: Program) -> Terminal {
    let terminal = program.spawn();
    terminal.wait_for_text("? help");
    terminal
}
