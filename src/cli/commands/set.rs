//! `rollwave set`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::{Change, Following};
use crate::cli::select::Selection;
use crate::cli::shell::Shell;
use crate::cli::wait::Wait;
use crate::fleet::Fleet;
use crate::rollout::intent::Intent;
use crate::rollout::spec::Assignment;
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Set {
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
    /// The details to change
    #[arg(value_name = "COLUMN=VALUE", required = true)]
    details: Vec<Assignment>,
    #[command(flatten)]
    wait: Wait,
}

impl Set {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let following = Following::new(&self.wait, Some(&self.stores));
        let intent = |status: &Status, fleet: &Fleet| {
            Ok(Intent::Set {
                stores: self.stores.required(status, fleet)?,
                details: self.details,
            })
        };
        self.change.make(shell, Some(following), intent).await
    }
}
