//! The path that `prune` and `delete` take: show the removal, ask, and carry it out.

use anyhow::Result;

use super::backend::Backend;
use super::consent::{Answer, Consent};
use super::out;
use super::shell::Shell;
use crate::ops::removal::Removal;
use crate::ops::remove::remove;
use crate::ops::visits::round::Need;
use crate::ops::{Error, Snapshot};

pub async fn ask_and_remove(
    shell: &Shell<impl Backend>,
    name: &str,
    consent: &Consent,
    plan: fn(&Snapshot, &str) -> Result<Removal, Error>,
) -> Result<()> {
    let session = shell.open_with_news(name, Need::Show).await?;
    let snapshot = session.view.ready_with_workloads().await?;
    let snapshot = session.view.rule_out_lag(snapshot).await?;
    let removal = plan(&snapshot, name)?;
    let effect = &removal.effect;
    out::effect(effect);
    if removal.is_empty() {
        return Ok(());
    }
    if consent.ask(&session, &effect.title, effect.stores.len())? == Answer::DryRun {
        return Ok(());
    }
    remove(&session, &removal, consent.reason.clone()).await?;
    out::line("Done.");
    Ok(())
}
