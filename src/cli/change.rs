//! The path that every change takes: show it, ask, commit it, and wait for it.

use std::io::{IsTerminal, Write};

use anyhow::{Result, bail};
use clap::Args;

use super::select::Selection;
use super::wait::Wait;
use super::{Backend, Named, Shell, out};
use crate::ops::follow::Awaited;
use crate::ops::follow::next_step::Command;
use crate::ops::{Committed, Error, MOST_FOR_A_YES, Proposal, Session};
use crate::rollout::{Intent, Rejection, Request, Survey};

#[derive(Args)]
pub struct Consent {
    /// Show what would be done, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
}

#[derive(Args)]
pub struct Change {
    #[command(flatten)]
    pub rollout: Named,
    /// Act only if this is the current release
    #[arg(long, value_name = "N")]
    release: Option<u32>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    DryRun,
    /// By a flag, or by there being nobody to ask.
    Assumed,
    Confirmed,
}

pub fn on_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

impl Consent {
    /// Asks about what has just been shown. A no is an error.
    pub fn ask(&self, session: &Session, title: &str, stores: usize) -> Result<Answer> {
        if self.dry_run {
            out::aside("Dry run: nothing was written.");
            return Ok(Answer::DryRun);
        }
        session.check_writable()?;
        if self.yes || !on_terminal() {
            return Ok(Answer::Assumed);
        }
        let (place, many) = (session.place(), stores > MOST_FOR_A_YES);
        out::aside(format!(
            "{title}, in context {}, namespace {}?",
            place.context, place.namespace
        ));
        let _ = write!(
            std::io::stderr(),
            "{}",
            if many {
                format!("Type the number of stores, {stores}, to go on: ")
            } else {
                "[y/N] ".to_owned()
            }
        );
        let mut typed = String::new();
        std::io::stdin().read_line(&mut typed)?;
        match typed.trim().to_lowercase().as_str() {
            typed if many && typed == stores.to_string() => Ok(Answer::Confirmed),
            "y" | "yes" if !many => Ok(Answer::Confirmed),
            _ => bail!("not confirmed, so nothing was written"),
        }
    }

    /// `None` after a dry run.
    pub async fn commit(
        &self,
        session: &Session,
        proposal: &Proposal,
    ) -> Result<Option<Committed>> {
        let effect = &proposal.effect;
        if proposal.next.is_none() {
            let unchanged = Committed {
                effect: effect.clone(),
                changed: false,
                release: proposal.request.release.unwrap_or(0),
            };
            return Ok(Some(unchanged).filter(|_| !self.dry_run));
        }
        let answer = self.ask(session, &effect.title, effect.stores.len())?;
        if answer == Answer::DryRun {
            return Ok(None);
        }
        if proposal.request.intent != Intent::Pause {
            session.ready().await?;
        }
        Ok(Some(
            session
                .commit(proposal, answer == Answer::Confirmed)
                .await?,
        ))
    }
}

/// How a command follows the work that it sets going.
pub struct Following<'a> {
    pub wait: &'a Wait,
    pub stores: Option<&'a Selection>,
}

impl Following<'_> {
    async fn follow(
        &self,
        session: &Session,
        proposal: &Proposal,
        committed: &Committed,
    ) -> Result<()> {
        let Request {
            rollout, intent, ..
        } = &proposal.request;
        let by_zone = self.stores.is_some_and(Selection::has_zones);
        let after = if by_zone {
            Awaited::after_zones
        } else {
            Awaited::after
        };
        let Some(awaited) = after(intent, &committed.effect.stores) else {
            return Ok(());
        };
        self.wait
            .follow(session, rollout, committed.release, &awaited)
            .await?;

        let snapshot = session.snapshot();
        let survey = &snapshot.rollout(rollout)?.survey;
        // With --no-wait, work that has yet to settle has left nothing behind.
        if awaited.verdict(survey, committed.release).is_some()
            && let Some(left) = awaited.left_behind(survey)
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
        intent: impl FnOnce(&Survey) -> Result<Intent>,
    ) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.rule_out_lag(session.ready().await?).await?;
        let survey = &snapshot.rollout(name)?.survey;
        let intent = intent(survey);
        if !matches!(intent, Ok(Intent::Recover)) {
            shell.stop_if_ahead(&snapshot, name)?;
        }
        let intent = intent?;
        let is_resume = matches!(intent, Intent::Resume { .. });
        // Whoever names a planned release means that one, and not the live one behind it.
        let withdraws_a_plan = intent == Intent::RollBackRelease
            && self.release.is_some()
            && survey.hidden_release().is_some();

        let seen = self.release.unwrap_or(survey.record.release.number);
        let proposal = match session
            .propose_change(name, seen, intent, self.consent.reason.clone())
            .await
        {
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
        let failed = (is_resume && followed.is_err()).then_some(Command::Resume);
        shell.sum_up_without(&session.snapshot(), name, failed);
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
            let _ = session.store_checks(name).await;
        }
        shell.sum_up_without(&session.snapshot(), name, Some(Command::Resume));
    }
}
