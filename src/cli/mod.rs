//! The command line: a file for each verb. No rule of a rollout lives here.

mod advice;
mod change;
pub mod complete;
mod console;
mod doctor;
mod eject;
mod exit;
mod history;
mod list;
mod logs;
mod man;
mod out;
mod place;
mod preview;
mod program;
mod promote;
mod recover;
mod remove;
mod render;
mod report;
mod run;
mod select;
mod start;
mod status;
mod steer;
mod unattended;
mod wait;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use crate::config::Config;
use crate::fleet::labels;
use crate::ops::{Session, Subject};
use crate::port::{Access, Impersonation, Port};
use crate::rollout::names;

/// The two kinds of cluster. Only `main` knows what stands behind them.
pub trait Backend: Clone + Send + Sync + 'static {
    async fn connect(&self, access: &Access<'_>) -> Result<Arc<dyn Port>>;
    fn contexts(&self, kubeconfig: Option<&std::path::Path>) -> Vec<String>;
    fn simulate(&self, stores: usize, seed: u64, read_only: bool) -> Result<Arc<dyn Port>>;
}

const EXIT_CODES: &str = "Exit codes: 0 done; 1 error; 2 wrong usage or input; 3 stopped (halted, paused, rolled back, \
    replaced, or the stores are held or failing); 4 not yet (a gate is closed, the stores are offline or blocked, or the \
    wait timed out).";

/// Staged rollouts over a fleet of Kubernetes nodes, one node a store
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
struct Globals {
    /// The kubeconfig file, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The rollout's namespace
    #[arg(short, long, global = true, value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,
    /// Act as this user or service account, as kubectl does
    #[arg(long = "as", global = true, value_name = "USER", value_parser = user_or_group)]
    as_user: Option<String>,
    /// Act as a member of this group. Repeat it for several; it needs --as
    #[arg(long = "as-group", global = true, value_name = "GROUP", value_parser = user_or_group)]
    as_groups: Vec<String>,
    /// rollwave's own config file
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Refuse every write
    #[arg(long, global = true)]
    read_only: bool,
    /// Leave the mouse to the terminal, for selecting text in the console
    #[arg(long, global = true, help_heading = "Console")]
    no_mouse: bool,
}

impl Globals {
    fn impersonation(&self) -> Impersonation {
        Impersonation {
            user: self.as_user.clone(),
            groups: self.as_groups.clone(),
        }
    }
}

/// An empty name, as from a variable that is not set, must not leave the caller's own wider rights in force.
fn user_or_group(name: &str) -> Result<String, &'static str> {
    if name.trim().is_empty() {
        return Err("the name is empty");
    }
    if name.contains(char::is_control) {
        return Err("a name holds no control character");
    }
    Ok(name.to_owned())
}

fn namespace(name: &str) -> Result<String, &'static str> {
    let rule = "a namespace's name is up to 63 lower-case letters, digits and dashes";
    labels::is_dns_word(name)
        .then(|| name.to_owned())
        .ok_or(rule)
}

#[derive(Subcommand)]
enum Verb {
    /// Watch and steer a rollout on a live grid. This is the default
    Console(console::Console),
    /// Try the console on a simulated fleet, with no cluster
    Demo(console::Demo),
    /// Record a new release. No store is touched until a promotion
    Start(Box<start::Start>),
    /// Release the next stage, a later one, or named stores
    Promote(promote::Promote),
    /// Return the release, or some stores, to their baselines
    Rollback(steer::Rollback),
    /// Admit failed stores again
    Retry(steer::Retry),
    /// Leave stores alone until they are unheld
    Hold(steer::Hold),
    /// Lift the hold on some stores, or on all
    Unhold(steer::Unhold),
    /// Stop admitting stores
    Pause(steer::Pause),
    /// Lift a pause or a halt
    Resume(steer::Resume),
    /// Move unreleased stores to an unreleased wave
    Move(steer::Move),
    /// Add the details of new stores, without a new release
    Enroll(steer::Enroll),
    /// Bring a record that was restored from a backup up to what the stores run. No store restarts
    Recover(recover::Recover),
    /// Show how a rollout stands, and what to do next
    Status(status::Status),
    /// List the namespace's rollouts
    List(list::List),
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
    Prune(remove::Prune),
    /// Drop a rollout's records and leave its pods running, or first hand them to one DaemonSet
    Eject(eject::Eject),
    /// Delete a rollout: its records and every store's workload
    Delete(remove::Delete),
    /// Print the script that makes a shell complete verbs, flags and names
    Completions(complete::Completions),
    /// Print the man page
    Man(man::Man),
}

#[derive(Args)]
struct Named {
    /// The rollout
    #[arg(value_parser = names::check_rollout)]
    name: String,
}

#[derive(Args)]
struct Output {
    /// The form of the output
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    Text,
    Json,
}

impl Output {
    fn is_json(&self) -> bool {
        self.output == Form::Json
    }
}

/// What every verb has to hand.
struct Shell<B> {
    globals: Globals,
    config: Config,
    backend: B,
    /// Kept so that its last news can go out.
    session: std::cell::OnceCell<Session>,
}

impl<B: Backend> Shell<B> {
    async fn open(&self, subject: Subject) -> Result<Session> {
        let Globals {
            kubeconfig,
            context,
            namespace,
            read_only,
            ..
        } = &self.globals;
        let read_only = |context: &str| *read_only || self.config.is_read_only(context);
        let access = Access {
            kubeconfig: kubeconfig.as_deref(),
            context: context.as_deref(),
            namespace: namespace.as_deref(),
            impersonation: &self.globals.impersonation(),
            read_only: &read_only,
            may_prompt: true,
        };
        let session =
            Session::open(self.backend.connect(&access).await?, &subject).configured(&self.config);
        let _ = self.session.set(session.clone());
        Ok(session)
    }

    async fn open_rollout(&self, name: &str) -> Result<Session> {
        self.open(Subject::Rollout(name.to_owned())).await
    }

    /// As kubectl does, takes the namespace from a manifest unless `-n` names one.
    fn default_namespace(&mut self, namespace: Option<&str>) {
        self.globals.namespace = self
            .globals
            .namespace
            .take()
            .or(namespace.map(str::to_owned));
    }
}

impl Cli {
    /// Exits on wrong usage, or after the help.
    pub fn read() -> Self {
        let matches = Self::command().bin_name(program::name()).get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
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
        let shell = &mut Shell {
            config: Config::load(self.globals.config.as_deref())?,
            globals: self.globals,
            backend,
            session: Default::default(),
        };
        let result = match self
            .verb
            .unwrap_or_else(|| Verb::Console(console::Console::default()))
        {
            Verb::Console(verb) => verb.run(shell).await,
            Verb::Demo(verb) => verb.run(shell).await,
            Verb::Start(verb) => verb.run(shell).await,
            Verb::Promote(verb) => verb.run(shell).await,
            Verb::Rollback(verb) => verb.run(shell).await,
            Verb::Retry(verb) => verb.run(shell).await,
            Verb::Hold(verb) => verb.run(shell).await,
            Verb::Unhold(verb) => verb.run(shell).await,
            Verb::Pause(verb) => verb.run(shell).await,
            Verb::Resume(verb) => verb.run(shell).await,
            Verb::Move(verb) => verb.run(shell).await,
            Verb::Enroll(verb) => verb.run(shell).await,
            Verb::Recover(verb) => verb.run(shell).await,
            Verb::Status(verb) => verb.run(shell).await,
            Verb::List(verb) => verb.run(shell).await,
            Verb::Logs(verb) => verb.run(shell).await,
            Verb::History(verb) => verb.run(shell).await,
            Verb::Report(verb) => verb.run(shell).await,
            Verb::Doctor(verb) => verb.run(shell).await,
            Verb::Render(verb) => verb.run(shell).await,
            Verb::Preview(verb) => verb.run(shell).await,
            Verb::Place(verb) => verb.run(shell).await,
            Verb::Run(verb) => verb.run(shell).await,
            Verb::Prune(verb) => verb.run(shell).await,
            Verb::Eject(verb) => verb.run(shell).await,
            Verb::Delete(verb) => verb.run(shell).await,
            Verb::Completions(verb) => verb.run(),
            Verb::Man(verb) => verb.run(),
        };
        if let Some(session) = shell.session.get() {
            wait::sign_off(session).await;
        }
        result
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
