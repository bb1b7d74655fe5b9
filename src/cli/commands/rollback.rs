//! `rollwave rollback`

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
pub struct Rollback {
    #[command(flatten)]
    stores: Selection,
    /// Also take back the stores of a stack where a one-way Job has run. It needs --reason
    #[arg(long, requires = "reason")]
    force: bool,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

impl Rollback {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let following = Following::new(&self.wait, Some(&self.stores));
        let intent = |status: &Status, fleet: &Fleet| match self.stores.resolve(status, fleet)? {
            stores if self.force => Ok(Intent::ForceRollBack(stores)),
            Some(stores) => Ok(Intent::RollBack(stores)),
            None => Ok(Intent::RollBackRelease),
        };
        self.change.make(shell, Some(following), intent).await
    }
}
