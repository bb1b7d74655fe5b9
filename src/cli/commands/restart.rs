//! `rollwave restart`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::{Change, Following};
use crate::cli::select::Selection;
use crate::cli::shell::Shell;
use crate::cli::wait::Wait;
use crate::fleet::Fleet;
use crate::rollout::intent::Intent;
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Restart {
    #[command(flatten)]
    stores: Selection,
    /// Call off the restarts that have not begun
    #[arg(long)]
    cancel: bool,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

impl Restart {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let following = Following::new(&self.wait, Some(&self.stores));
        let verb = if self.cancel {
            Intent::CancelRestart
        } else {
            Intent::Restart
        };
        let intent = |status: &Status, fleet: &Fleet| self.stores.resolve(status, fleet).map(verb);
        self.change.make(shell, Some(following), intent).await
    }
}
