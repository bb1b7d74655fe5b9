//! `rollwave enroll`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::Change;
use crate::cli::shell::Shell;
use crate::input::Source;
use crate::ops::files::read_inventory;
use crate::rollout::intent::Intent;

#[derive(Args)]
pub struct Enroll {
    /// The new stores' details. Rows of stores that are known may be there too
    #[arg(long, value_name = "CSV")]
    inventory: std::path::PathBuf,
    #[command(flatten)]
    change: Change,
}

impl Enroll {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let inventory = read_inventory(&Source::read(&self.inventory)?)?;
        let intent = Intent::Enroll(inventory);
        self.change.make(shell, None, |_, _| Ok(intent)).await
    }
}
