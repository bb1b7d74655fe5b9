//! `rollwave completions`

use std::io::Write;

use anyhow::{Context, Result};
use clap::Args;
use clap_complete::env::Shells;

/// The script sets this to the shell's name when it calls back.
pub const VARIABLE: &str = "ROLLWAVE_COMPLETE";

#[derive(Args)]
pub struct Completions {
    /// The shell
    #[arg(value_parser = ["bash", "zsh", "fish", "elvish", "powershell"])]
    shell: String,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let shells = Shells::builtins();
        let shell = shells.completer(&self.shell).context("no such shell")?;
        let mut script = Vec::new();
        shell.write_registration(VARIABLE, "rollwave", "rollwave", "rollwave", &mut script)?;
        Ok(std::io::stdout().write_all(&script)?)
    }
}
