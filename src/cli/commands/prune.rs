//! `rollwave prune`

use anyhow::Result;
use clap::Args;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::consent::{Consent, on_terminal};
use crate::cli::exit::usage;
use crate::cli::removal::ask_and_remove;
use crate::cli::shell::Shell;
use crate::ops::removal::Removal;

#[derive(Args)]
pub struct Prune {
    #[command(flatten)]
    rollout: Named,
    #[command(flatten)]
    consent: Consent,
}

impl Prune {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        if !self.consent.yes && !self.consent.dry_run && !on_terminal() {
            return Err(usage(
                "without a terminal, prune needs --yes; --dry-run shows what it would delete",
            ));
        }
        ask_and_remove(shell, &self.rollout.name, &self.consent, Removal::prune).await
    }
}
