//! The path that every change takes: show it, ask, commit it, and wait for it.

use std::io::{IsTerminal, Write};

use anyhow::{Result, bail};
use clap::Args;

use super::wait::Wait;
use super::{Backend, Named, Shell, out};
use crate::ops::follow::Awaited;
use crate::ops::{Committed, MOST_FOR_A_YES, Proposal, Session};
use crate::rollout::{Intent, Survey};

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
        out::aside(format!("{title}, in context {}, namespace {}?", place.context, place.namespace));
        let _ = write!(
            std::io::stderr(),
            "{}",
            if many { format!("Type the number of stores, {stores}, to go on: ") } else { "[y/N] ".to_owned() }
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
    pub async fn commit(&self, session: &Session, proposal: &Proposal) -> Result<Option<Committed>> {
        let effect = &proposal.effect;
        if proposal.next.is_none() {
            let unchanged =
                Committed { effect: effect.clone(), changed: false, release: proposal.request.release.unwrap_or(0) };
            return Ok(Some(unchanged).filter(|_| !self.dry_run));
        }
        let answer = self.ask(session, &effect.title, effect.stores.len())?;
        if answer == Answer::DryRun {
            return Ok(None);
        }
        if proposal.request.intent != Intent::Pause {
            session.ready().await?;
        }
        Ok(Some(session.commit(proposal, answer == Answer::Confirmed).await?))
    }
}

impl Change {
    pub async fn make(
        &self,
        shell: &Shell<impl Backend>,
        wait: Option<&Wait>,
        intent: impl FnOnce(&Survey) -> Result<Intent>,
    ) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.ready().await?;
        let intent = intent(&snapshot.rollout(name)?.survey)?;
        let seen = self.release.unwrap_or(snapshot.rollout(name)?.stored.release.number);
        let proposal = session.propose_change(name, seen, intent, self.consent.reason.clone()).await?;
        out::effect(&proposal.effect);
        let Some(committed) = self.consent.commit(&session, &proposal).await? else { return Ok(()) };
        if !committed.changed && proposal.next.is_some() {
            out::line(&committed.effect.title);
        }
        let followed = match (wait, Awaited::after(&proposal.request.intent, &committed.effect.stores)) {
            (Some(wait), Some(awaited)) => wait.follow(&session, name, committed.release, &awaited).await,
            _ => Ok(()),
        };
        shell.sum_up(&session.snapshot(), name);
        followed
    }
}
