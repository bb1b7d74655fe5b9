//! Asking before a change is written.

use std::io::{IsTerminal, Write};

use anyhow::{Result, bail};
use clap::Args;

use super::out;
use crate::fleet::ReleaseNumber;
use crate::ops::commit::commit;
use crate::ops::{Committed, MOST_FOR_A_YES, Proposal, Session};
use crate::rollout::intent::Intent;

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
        let place = session.place();
        out::aside(format!(
            "{title}, in context {}, namespace {}?",
            place.context, place.namespace
        ));
        let is_confirmed = if stores > MOST_FOR_A_YES {
            prompt(&format!("Type the number of stores, {stores}, to go on: "))?
                == stores.to_string()
        } else {
            matches!(prompt("[y/N] ")?.as_str(), "y" | "yes")
        };
        if !is_confirmed {
            bail!("not confirmed, so nothing was written");
        }
        Ok(Answer::Confirmed)
    }

    /// Asks, and commits. Returns `None` after a dry run.
    pub async fn commit(
        &self,
        session: &Session,
        proposal: &Proposal,
    ) -> Result<Option<Committed>> {
        let effect = &proposal.effect;
        if proposal.next.is_none() {
            if self.dry_run {
                return Ok(None);
            }
            return Ok(Some(Committed {
                effect: effect.clone(),
                changed: false,
                release: proposal.request.release.unwrap_or(ReleaseNumber::FIRST),
            }));
        }
        let answer = self.ask(session, &effect.title, effect.stores.len())?;
        if answer == Answer::DryRun {
            return Ok(None);
        }
        if proposal.request.intent != Intent::Pause {
            session.view.ready().await?;
        }
        let committed = commit(session, proposal, answer == Answer::Confirmed).await?;
        Ok(Some(committed))
    }
}

/// Returns the reply, trimmed and in lower case.
fn prompt(question: &str) -> Result<String> {
    let _ = write!(std::io::stderr(), "{question}");
    let mut typed = String::new();
    std::io::stdin().read_line(&mut typed)?;
    Ok(typed.trim().to_lowercase())
}
