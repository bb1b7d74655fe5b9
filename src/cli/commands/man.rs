//! `rollwave man`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Command};

use crate::cli::out;

#[derive(Args)]
pub struct Man {
    /// Write it here instead, with a page for each verb
    #[arg(value_name = "FOLDER")]
    folder: Option<PathBuf>,
}

impl Man {
    pub fn run(self, command: Command) -> Result<()> {
        let command = command.disable_help_subcommand(true);
        if let Some(folder) = self.folder {
            return std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .with_context(|| format!("cannot write to {}", folder.display()));
        }
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        out::lines(&String::from_utf8_lossy(&page));
        Ok(())
    }
}
