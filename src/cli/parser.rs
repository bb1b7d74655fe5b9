//! Reads the command line, and runs its verb.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::backend::Backend;
use super::commands::{
    apply, clusters, completions, console, delete, demo, diff, doctor, eject, enroll, export,
    history, hold, list, logs, man, move_stores, pause, place, preview, promote, prune, recover,
    rehearse, render, report, restart, resume, retry, rollback, run, set, start, status, stores,
    unhold,
};
use super::globals::Globals;
use super::shell::Shell;
use super::{exit, log_file, program};

const EXIT_CODES: &str = "Exit codes: 0 done; 1 error; 2 wrong usage or input; 3 stopped (halted, paused, rolled back, \
    replaced, or the stores are held or failing); 4 not yet (a gate is closed, the stores are offline or blocked, or the \
    wait timed out); 5 `diff` found a difference.";

/// Staged rollouts over a fleet of Kubernetes nodes, one node a store
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    verb: Option<Verb>,
    #[arg(skip)]
    verb_name: String,
}

#[derive(Subcommand)]
enum Verb {
    /// Watch and steer a rollout on a live grid. This is the default
    Console(console::Console),
    /// Try the console on a simulated fleet, with no cluster
    Demo(demo::Demo),
    /// Record a new release. Under --every, given now or kept from an earlier release, stage 1 is promoted at once
    ///
    /// With neither --every nor --at, no store changes until `promote`. With --every, even one that an earlier release
    /// was given, stage 1 is promoted at once, and its stores update as soon as a driver runs. --at puts that off,
    /// --approve 1 leaves it to a person, and `--every off` ends the schedule. --dry-run shows which it will be.
    Start(Box<start::Start>),
    /// Start what a rollout file asks for or, if only its policy is new, change the current release's
    Apply(apply::Apply),
    /// Show what `apply` would change, and exit 5 if that is anything
    Diff(diff::Diff),
    /// Play a rollout or a rollout file on a copy of the fleet, in virtual time. It writes nothing
    Rehearse(rehearse::Rehearse),
    /// Write a rollout file, and the files that it names, from the record
    Export(export::Export),
    /// Release the next stage, a later one, or named stores
    Promote(promote::Promote),
    /// Return the release, or some stores, to their baselines
    Rollback(rollback::Rollback),
    /// Admit failed stores again
    Retry(retry::Retry),
    /// Leave stores alone until they are unheld, or until a time
    Hold(hold::Hold),
    /// Lift the hold on some stores, or on all
    Unhold(unhold::Unhold),
    /// Stop admitting stores
    Pause(pause::Pause),
    /// Lift a pause or a halt
    Resume(resume::Resume),
    /// Move unreleased stores to an unreleased wave
    Move(move_stores::Move),
    /// Change some stores' details now, without a release
    Set(set::Set),
    /// Replace the pods of some stores, or of all, through the slots, the windows and the budget
    Restart(restart::Restart),
    /// Add the details of new stores, without a new release
    Enroll(enroll::Enroll),
    /// Bring a record that was restored from a backup up to what the stores run. No store restarts
    Recover(recover::Recover),
    /// Show how a rollout stands, and what to do next
    Status(status::ShowStatus),
    /// List the namespace's rollouts
    List(list::List),
    /// Show every store against every rollout: its version, its state and whether it serves
    Stores(stores::Stores),
    /// List the clusters that this machine has a kubeconfig for, and how each answers
    Clusters(clusters::Clusters),
    /// Print the log of one store's pod
    Logs(logs::Logs),
    /// Show who did what
    History(history::History),
    /// Write a Markdown summary, for a handover or a change ticket
    Report(report::Report),
    /// Check the connection, your rights, the zones, the drivers and the terminal
    Doctor(doctor::Doctor),
    /// Print the objects of one store, or of all
    Render(render::Render),
    /// Show where pods can land, and why not, before anything is applied
    Preview(Box<preview::Preview>),
    /// Fix how a Deployment spreads over nodes and zones
    Place(place::Place),
    /// Drive rollouts and guard zones, with no console
    Run(run::Run),
    /// Delete the Deployments of stores that are gone, and forget the stores
    Prune(prune::Prune),
    /// Drop a rollout's records and leave its pods running, or first hand them to one DaemonSet
    Eject(eject::Eject),
    /// Delete a rollout: its records and every store's workload
    Delete(delete::Delete),
    /// Print the script that makes a shell complete verbs, flags and names
    Completions(completions::Completions),
    /// Print the man page
    Man(man::Man),
}

impl Cli {
    /// Exits on wrong usage, or after the help.
    pub fn read() -> Self {
        let matches = Self::command().bin_name(program::name()).get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        cli.verb_name = matches.subcommand_name().unwrap_or("console").to_owned();
        // Of a global flag that is given both before and after the verb, clap keeps only the later values.
        let before_verb = Self::command()
            .mut_arg("as_groups", |flag| flag.global(false))
            .ignore_errors(true);
        let before_verb = before_verb.get_matches().remove_many::<String>("as_groups");
        for group in before_verb.into_iter().flatten() {
            if !cli.globals.as_groups.contains(&group) {
                cli.globals.as_groups.push(group);
            }
        }
        cli
    }

    pub async fn run(self, backend: impl Backend) -> ExitCode {
        exit::code(self.dispatch(backend).await)
    }

    async fn dispatch(self, backend: impl Backend) -> Result<()> {
        if let Some(path) = &self.globals.log_file {
            log_file::start(path)?;
        }
        // The arguments stay out of the log, as --env may hold a secret.
        let version = env!("CARGO_PKG_VERSION");
        tracing::info!(
            verb = self.verb_name,
            version,
            pid = std::process::id(),
            "starting"
        );
        let mut shell = Shell::new(self.globals, backend)?;
        let verb = self
            .verb
            .unwrap_or_else(|| Verb::Console(console::Console::default()));
        let result = verb.run(&mut shell).await;
        shell.close().await;
        result
    }
}

impl Verb {
    async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        match self {
            Self::Console(verb) => verb.run(shell).await,
            Self::Demo(verb) => verb.run(shell).await,
            Self::Start(verb) => verb.run(shell).await,
            Self::Apply(verb) => verb.run(shell).await,
            Self::Diff(verb) => verb.run(shell).await,
            Self::Rehearse(verb) => verb.run(shell).await,
            Self::Export(verb) => verb.run(shell).await,
            Self::Promote(verb) => verb.run(shell).await,
            Self::Rollback(verb) => verb.run(shell).await,
            Self::Retry(verb) => verb.run(shell).await,
            Self::Hold(verb) => verb.run(shell).await,
            Self::Unhold(verb) => verb.run(shell).await,
            Self::Pause(verb) => verb.run(shell).await,
            Self::Resume(verb) => verb.run(shell).await,
            Self::Move(verb) => verb.run(shell).await,
            Self::Set(verb) => verb.run(shell).await,
            Self::Restart(verb) => verb.run(shell).await,
            Self::Enroll(verb) => verb.run(shell).await,
            Self::Recover(verb) => verb.run(shell).await,
            Self::Status(verb) => verb.run(shell).await,
            Self::List(verb) => verb.run(shell).await,
            Self::Stores(verb) => verb.run(shell).await,
            Self::Clusters(verb) => verb.run(shell).await,
            Self::Logs(verb) => verb.run(shell).await,
            Self::History(verb) => verb.run(shell).await,
            Self::Report(verb) => verb.run(shell).await,
            Self::Doctor(verb) => verb.run(shell).await,
            Self::Render(verb) => verb.run(shell).await,
            Self::Preview(verb) => verb.run(shell).await,
            Self::Place(verb) => verb.run(shell).await,
            Self::Run(verb) => verb.run(shell).await,
            Self::Prune(verb) => verb.run(shell).await,
            Self::Eject(verb) => verb.run(shell).await,
            Self::Delete(verb) => verb.run(shell).await,
            Self::Completions(verb) => verb.run(),
            Self::Man(verb) => verb.run(Cli::command()),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_flags_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
