//! The last lines of a command: how things stand, and the command that is most likely needed next.

use std::path::PathBuf;

use super::globals::Globals;
use super::{out, program};
use crate::ops::Snapshot;
use crate::rollout::spec::StoreId;
use crate::rollout::status::Status;
use crate::rollout::status::next_step::{Command, NextStep};

pub struct Advice {
    pub why: String,
    pub command: String,
}

pub fn sum_up(globals: &Globals, snapshot: &Snapshot, name: &str) {
    sum_up_without(globals, snapshot, name, None);
}

/// As `sum_up`, but never advises a command that has just failed.
pub fn sum_up_without(globals: &Globals, snapshot: &Snapshot, name: &str, failed: Option<Command>) {
    let Ok(found) = snapshot.rollout(name) else {
        return;
    };
    out::line(format!("{name}: {}", found.status.summary()));
    let mut step = NextStep::find(&found.status, snapshot.driver(name).is_some());
    if Some(&step.command) == failed.as_ref() {
        step = NextStep {
            why: "to see what stopped it".to_owned(),
            command: Command::Console,
        };
    }
    spell_out(globals, step, name).print();
}

/// Ends a command before it writes or waits, if the cluster is ahead of the record.
pub fn stop_if_ahead(globals: &Globals, snapshot: &Snapshot, name: &str) -> anyhow::Result<()> {
    let status = &snapshot.rollout(name)?.status;
    if let Err(ahead) = status.check_not_ahead() {
        advise(globals, snapshot, status).print();
        return Err(ahead.into());
    }
    Ok(())
}

pub fn advise(globals: &Globals, snapshot: &Snapshot, status: &Status) -> Advice {
    let name = &status.record.name;
    spell_out(
        globals,
        NextStep::find(status, snapshot.driver(name).is_some()),
        name,
    )
}

fn spell_out(globals: &Globals, NextStep { why, command }: NextStep, name: &str) -> Advice {
    let (verb, flags) = words(&command);
    Advice {
        why,
        command: format!("{} {verb} {name}{flags}{}", program::name(), scope(globals)),
    }
}

impl Advice {
    pub fn print(&self) {
        out::line(format!("Next, {}:", self.why));
        out::line(format!("  {}", self.command));
    }
}

/// The verb, and the flags that follow the rollout's name.
fn words(command: &Command) -> (&'static str, String) {
    let nodes = |stores: &[StoreId]| format!(" --nodes {}", stores.join(","));
    match command {
        Command::Console => ("console", String::new()),
        Command::Eject { to } => ("eject", format!(" --to {to}")),
        Command::Enroll => ("enroll", " --inventory CSV".to_owned()),
        Command::Promote(stage) => ("promote", format!(" --to {stage}")),
        Command::PromoteStores(stores) => ("promote", nodes(stores)),
        Command::Prune => ("prune", String::new()),
        Command::Recover => ("recover", String::new()),
        Command::Resume => ("resume", String::new()),
        Command::Retry => ("retry", String::new()),
        Command::RetryStores(stores) => ("retry", nodes(stores)),
        Command::Rollback => ("rollback", String::new()),
        Command::Run => ("run", String::new()),
        Command::RunOnce => ("run", " --once".to_owned()),
        Command::StartDigest => ("start", " --image IMAGE@DIGEST --replace".to_owned()),
        Command::StartImage => ("start", " --image IMAGE".to_owned()),
        Command::StartManifest { replace: false } => ("start", " -f FILE".to_owned()),
        Command::StartManifest { replace: true } => ("start", " -f FILE --replace".to_owned()),
        Command::Unhold(stores) => ("unhold", nodes(stores)),
    }
}

/// The flags that lead the next command to the same cluster, as the same user.
fn scope(globals: &Globals) -> String {
    let path = |path: &PathBuf| path.display().to_string();
    let mut given = vec![
        ("--kubeconfig", globals.kubeconfig.as_ref().map(path)),
        ("--context", globals.context.clone()),
        ("-n", globals.namespace.clone()),
        ("--config", globals.config.as_ref().map(path)),
        ("--as", globals.as_user.clone()),
    ];
    given.extend(
        globals
            .as_groups
            .iter()
            .map(|group| ("--as-group", Some(group.clone()))),
    );
    given
        .iter()
        .filter_map(|(flag, value)| Some(format!(" {flag} {}", quoted(value.as_ref()?))))
        .collect()
}

fn quoted(word: &str) -> String {
    let bare = word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./:@".contains(c));
    if bare {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
