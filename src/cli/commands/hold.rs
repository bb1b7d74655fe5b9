//! `rollwave hold`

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
pub struct Hold {
    /// End the hold by itself: at 06:00, 2027-03-01T06:00 or a time with an offset, or after a length such as 2h
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
}

impl Hold {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let intent = |status: &Status, fleet: &Fleet| {
            let stores = self.stores.required(status, fleet)?;
            Ok(match self.until {
                Some(until) => Intent::HoldUntil { stores, until },
                None => Intent::Hold(stores),
            })
        };
        self.change.make(shell, None, intent).await
    }
}
