//! `rollwave delete`

use anyhow::Result;
use clap::Args;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::consent::Consent;
use crate::cli::exit::usage;
use crate::cli::removal::ask_and_remove;
use crate::cli::shell::Shell;
use crate::ops::removal::Removal;

#[derive(Args)]
pub struct Delete {
    #[command(flatten)]
    rollout: Named,
    /// The rollout's name again
    #[arg(long, value_name = "NAME", required_unless_present = "dry_run")]
    confirm: Option<String>,
    #[command(flatten)]
    consent: Consent,
}

impl Delete {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        if let Some(other) = self.confirm.filter(|again| again != name) {
            return Err(usage(format!(
                "--confirm says {other}, but the rollout is {name}"
            )));
        }
        ask_and_remove(shell, name, &self.consent, Removal::whole).await
    }
}
