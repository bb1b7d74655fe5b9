//! `rollwave move`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::Change;
use crate::cli::select::Selection;
use crate::cli::shell::Shell;
use crate::fleet::Fleet;
use crate::rollout::intent::Intent;
use crate::rollout::spec::Stage;
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Move {
    /// The wave to move them to
    #[arg(long, value_name = "K")]
    wave: Stage,
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
}

impl Move {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let intent = |status: &Status, fleet: &Fleet| {
            Ok(Intent::Move {
                stores: self.stores.required(status, fleet)?,
                wave: self.wave,
            })
        };
        self.change.make(shell, None, intent).await
    }
}
