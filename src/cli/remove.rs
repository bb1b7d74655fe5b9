//! `rollwave prune` and `rollwave delete`

use anyhow::Result;
use clap::Args;

use super::change::{Answer, Consent, on_terminal};
use super::exit::usage;
use super::{Backend, Named, Shell, out};
use crate::ops::remove::Removal;
use crate::ops::{Error, Snapshot};

#[derive(Args)]
pub struct Prune {
    #[command(flatten)]
    rollout: Named,
    #[command(flatten)]
    consent: Consent,
}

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

impl Prune {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        if !self.consent.yes && !self.consent.dry_run && !on_terminal() {
            return Err(usage(
                "without a terminal, prune needs --yes; --dry-run shows what it would delete",
            ));
        }
        remove(shell, &self.rollout.name, &self.consent, Removal::prune).await
    }
}

impl Delete {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        if let Some(other) = self.confirm.filter(|again| again != name) {
            return Err(usage(format!(
                "--confirm says {other}, but the rollout is {name}"
            )));
        }
        remove(shell, name, &self.consent, Removal::whole).await
    }
}

async fn remove(
    shell: &Shell<impl Backend>,
    name: &str,
    consent: &Consent,
    plan: fn(&Snapshot, &str) -> Result<Removal, Error>,
) -> Result<()> {
    let session = shell.open_rollout(name).await?;
    let snapshot = session
        .rule_out_lag(session.ready_with_workloads().await?)
        .await?;
    let removal = plan(&snapshot, name)?;
    out::effect(&removal.effect);
    if !removal.is_empty()
        && consent.ask(&session, &removal.effect.title, removal.effect.stores.len())?
            != Answer::DryRun
    {
        session.remove(&removal, consent.reason.clone()).await?;
        out::line("Done.");
    }
    Ok(())
}
