//! `rollwave eject`

use anyhow::Result;
use clap::Args;

use super::change::{Answer, Consent};
use super::exit::usage;
use super::{Backend, Named, Shell, out, wait};
use crate::fleet::write::Kind;
use crate::ops::follow::Awaited;
use crate::ops::preview::Reference;
use crate::ops::remove::Removal;
use crate::rollout::settings::Period;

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
        let name = &self.rollout.name;
        if self
            .to
            .as_ref()
            .is_some_and(|to| to.kind != Kind::DaemonSet)
        {
            return Err(usage("--to takes daemonset/NAME"));
        }
        let session = shell.open_rollout(name).await?;
        let removal = if let Some(to) = &self.to {
            shell.stop_if_ahead(&*session.rule_out_lag(session.ready().await?).await?, name)?;
            let proposal = session
                .propose_eject(name, &to.name, self.consent.reason.clone())
                .await?;
            out::effect(&proposal.effect);
            let Some(committed) = self.consent.commit(&session, &proposal).await? else {
                return Ok(());
            };
            session.ready().await?;
            wait::follow(
                &session,
                name,
                committed.release,
                &Awaited::Rollback(None),
                self.timeout,
            )
            .await?;
            Removal::after_handover(&*session.ready().await?, name)?
        } else {
            let removal = Removal::records(&*session.ready().await?, name)?;
            out::effect(&removal.effect);
            if self.consent.ask(&session, &removal.effect.title, 0)? == Answer::DryRun {
                return Ok(());
            }
            removal
        };
        session.remove(&removal, None).await?;
        out::line("Done.");
        Ok(())
    }
}
