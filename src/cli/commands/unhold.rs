//! `rollwave unhold`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::Change;
use crate::cli::select::Selection;
use crate::cli::shell::Shell;
use crate::fleet::Fleet;
use crate::rollout::intent::Intent;
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Unhold {
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
}

impl Unhold {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let intent =
            |status: &Status, fleet: &Fleet| self.stores.resolve(status, fleet).map(Intent::Unhold);
        self.change.make(shell, None, intent).await
    }
}
