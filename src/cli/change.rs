//! The path that every change takes: show it, ask, commit it, and wait for it.

use anyhow::Result;
use clap::Args;

use super::args::Named;
use super::backend::Backend;
use super::consent::Consent;
use super::select::Selection;
use super::shell::Shell;
use super::wait::{Wait, waiter};
use super::{advice, out};
use crate::fleet::{Fleet, ReleaseNumber};
use crate::ops::visits::round::{self, Need};
use crate::ops::{Committed, Error, Proposal, Session, recheck};
use crate::rollout::intent::{Intent, Rejection, Request};
use crate::rollout::status::next_step::Command;
use crate::rollout::status::{Awaited, Status};

#[derive(Args)]
pub struct Change {
    #[command(flatten)]
    pub rollout: Named,
    /// Act only if this is the current release
    #[arg(long, value_name = "N")]
    release: Option<ReleaseNumber>,
    #[command(flatten)]
    consent: Consent,
}

/// How a command follows the work that it sets going.
pub struct Following<'a> {
    wait: &'a Wait,
    stores: Option<&'a Selection>,
}

impl<'a> Following<'a> {
    pub fn new(wait: &'a Wait, stores: Option<&'a Selection>) -> Self {
        Self { wait, stores }
    }

    async fn follow(
        &self,
        session: &Session,
        proposal: &Proposal,
        committed: &Committed,
    ) -> Result<()> {
        let Request {
            rollout, intent, ..
        } = &proposal.request;
        let is_a_group = self.stores.is_some_and(Selection::is_a_group);
        let after = if is_a_group {
            Awaited::after_zones
        } else {
            Awaited::after
        };
        let Some(awaited) = after(intent, &committed.effect.stores) else {
            return Ok(());
        };
        if !self.wait.no_wait {
            waiter(self.wait.timeout)
                .follow(session, rollout, committed.release, &awaited)
                .await?;
        }

        let snapshot = session.view.snapshot();
        let status = &snapshot.rollout(rollout)?.status;
        // With --no-wait, work that has yet to settle has left nothing behind.
        if awaited.verdict(status, committed.release).is_some()
            && let Some(left) = awaited.left_behind(status)
        {
            out::warning(&left);
        }
        Ok(())
    }
}

impl Change {
    pub async fn make(
        &self,
        shell: &Shell<impl Backend>,
        following: Option<Following<'_>>,
        intent: impl FnOnce(&Status, &Fleet) -> Result<Intent>,
    ) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.view.ready_without_lag().await?;
        let status = &snapshot.rollout(name)?.status;
        let intent = intent(status, &snapshot.fleet);
        if !matches!(intent, Ok(Intent::Recover)) {
            advice::stop_if_ahead(&shell.globals, &snapshot, name)?;
        }
        let intent = intent?;
        if intent.goes_by_news() {
            round::refresh(&session, name, Need::Act).await?;
        }
        let is_resume = matches!(intent, Intent::Resume { .. });
        // Whoever names a planned release means that one, and not the live one behind it.
        let withdraws_a_plan = intent == Intent::RollBackRelease
            && self.release.is_some()
            && status.hidden_release().is_some();

        let seen = self.release.unwrap_or(status.record.release.number);
        let reason = self.consent.reason.clone();
        let proposal = match Proposal::prepare(&session, name, seen, intent, reason).await {
            Err(refusal @ Error::Rejected(Rejection::Stopped(_))) if is_resume => {
                self.sum_up_refused_resume(shell, &session).await;
                return Err(refusal.into());
            }
            proposed => proposed?,
        };
        out::effect(&proposal.effect);
        let Some(committed) = self.consent.commit(&session, &proposal).await? else {
            return Ok(());
        };
        if !committed.changed && proposal.next.is_some() {
            out::line(&committed.effect.title);
        }
        let followed = match following {
            Some(following) => following.follow(&session, &proposal, &committed).await,
            None => Ok(()),
        };
        let failed = if is_resume && followed.is_err() {
            Some(Command::Resume)
        } else {
            None
        };
        advice::sum_up_without(&shell.globals, &session.view.snapshot(), name, failed);
        followed?;
        match committed.effect.shortfall {
            Some(shortfall) if !withdraws_a_plan => Err(shortfall.into()),
            _ => Ok(()),
        }
    }

    /// Checks that refuse a resume go on record, or `status` would keep advising one.
    async fn sum_up_refused_resume(&self, shell: &Shell<impl Backend>, session: &Session) {
        let name = &self.rollout.name;
        if !self.consent.dry_run && session.check_writable().is_ok() {
            let _ = recheck::run_and_store(session, name).await;
        }
        advice::sum_up_without(
            &shell.globals,
            &session.view.snapshot(),
            name,
            Some(Command::Resume),
        );
    }
}
