//! `rollwave pause`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::Change;
use crate::cli::shell::Shell;
use crate::rollout::intent::Intent;

#[derive(Args)]
pub struct Pause {
    #[command(flatten)]
    change: Change,
}

impl Pause {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change
            .make(shell, None, |_, _| Ok(Intent::Pause))
            .await
    }
}
