//! `rollwave eject`

use anyhow::Result;
use clap::Args;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::consent::{Answer, Consent};
use crate::cli::exit::usage;
use crate::cli::shell::Shell;
use crate::cli::{advice, out, wait};
use crate::fleet::write::Kind;
use crate::ops::eject;
use crate::ops::removal::Removal;
use crate::ops::remove::remove;
use crate::ops::workload::Reference;
use crate::rollout::spec::Period;

#[derive(Args)]
pub struct Eject {
    #[command(flatten)]
    rollout: Named,
    /// First hand every store to this one DaemonSet, paced like a stage
    #[arg(long, value_name = "daemonset/NAME")]
    to: Option<Reference>,
    /// With --to, how long to wait. Run it again to go on
    #[arg(long, value_name = "DURATION", default_value = "30m", requires = "to")]
    timeout: Period,
    #[command(flatten)]
    consent: Consent,
}

impl Eject {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        match &self.to {
            None => self.drop_records(shell).await,
            Some(to) if to.kind == Kind::DaemonSet => self.hand_over(shell, &to.name).await,
            Some(_) => Err(usage("--to takes daemonset/NAME")),
        }
    }

    async fn drop_records(&self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.view.ready().await?;
        let removal = Removal::records(&snapshot, name)?;
        out::effect(&removal.effect);
        if self.consent.ask(&session, &removal.effect.title, 0)? != Answer::DryRun {
            remove(&session, &removal, None).await?;
            out::line("Done.");
        }
        Ok(())
    }

    async fn hand_over(&self, shell: &Shell<impl Backend>, daemon_set: &str) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.view.ready_without_lag().await?;
        advice::stop_if_ahead(&shell.globals, &snapshot, name)?;
        let reason = self.consent.reason.clone();
        let proposal = eject::propose(&session, name, daemon_set, reason).await?;
        out::effect(&proposal.effect);
        if let Some(committed) = self.consent.commit(&session, &proposal).await? {
            let waiter = wait::waiter(self.timeout);
            eject::finish(&session, name, committed.release, waiter).await?;
            out::line("Done.");
        }
        Ok(())
    }
}
