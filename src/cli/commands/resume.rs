//! `rollwave resume`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::{Change, Following};
use crate::cli::shell::Shell;
use crate::cli::wait::Wait;
use crate::rollout::intent::Intent;

#[derive(Args)]
pub struct Resume {
    /// Waive the stores that have failed so far, on the record
    #[arg(long, requires = "reason")]
    force: bool,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

impl Resume {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let following = Following::new(&self.wait, None);
        let intent = Intent::Resume { force: self.force };
        self.change
            .make(shell, Some(following), |_, _| Ok(intent))
            .await
    }
}
