//! Shell completion. The shell calls back for each word, so that names can come from the cluster.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use clap::{Arg, Command, CommandFactory};
use clap_complete::{ArgValueCompleter, CompleteEnv, CompletionCandidate};
use futures::StreamExt;

use super::backend::Backend;
use super::commands::completions::VARIABLE;
use super::parser::Cli;
use super::{out, program};
use crate::config::Config;
use crate::fleet::{Change, Event, Labels, labels};
use crate::port::{Access, Feed, Impersonation};
use crate::rollout::codec;

/// What kubectl runs to complete a plugin's words.
const KUBECTL_HOOK: &str = "kubectl_complete-rollwave";
/// The prompt is frozen meanwhile.
const PATIENCE: Duration = Duration::from_millis(1500);

/// Answers a shell or kubectl, if that is who called, and returns whether it did.
pub fn answer<B: Backend + Default>() -> bool {
    if !program::is_called(KUBECTL_HOOK) {
        let shell = CompleteEnv::with_factory(command::<B>).var(VARIABLE);
        return shell
            .try_complete(std::env::args_os(), std::env::current_dir().ok().as_deref())
            .unwrap_or(true);
    }
    let words: Vec<OsString> = std::env::args_os().collect();
    let last = words.len() - 1;
    let here = std::env::current_dir().ok();
    let found = clap_complete::engine::complete(&mut command::<B>(), words, last, here.as_deref());
    let found = found.unwrap_or_default();
    for candidate in &found {
        out::line(candidate.get_value().to_string_lossy());
    }
    // Cobra's directives: 4 keeps file names out, and 2 keeps the space from following a folder.
    let is_folder =
        |candidate: &CompletionCandidate| candidate.get_value().to_string_lossy().ends_with('/');
    out::line(if found.iter().any(is_folder) {
        ":6"
    } else {
        ":4"
    });
    true
}

#[derive(Clone, Copy)]
enum Names {
    Rollouts,
    Nodes,
    Zones,
}

fn command<B: Backend + Default>() -> Command {
    let teach = |arg: Arg| {
        let names = match arg.get_id().as_str() {
            "name" => Names::Rollouts,
            "node" | "nodes" => Names::Nodes,
            "zones" | "only_zones" | "prefer_zones" => Names::Zones,
            _ => return arg,
        };
        arg.add(ArgValueCompleter::new(move |typed: &OsStr| {
            candidates(&typed.to_string_lossy(), look_up::<B>(names))
        }))
    };
    Cli::command().mut_subcommands(|verb| verb.mut_args(teach))
}

/// Completes the last item of a comma list.
fn candidates(typed: &str, names: BTreeSet<String>) -> Vec<CompletionCandidate> {
    let (before, last) = typed.split_at(typed.rfind(',').map_or(0, |comma| comma + 1));
    // A shell inserts a candidate unquoted.
    let is_plain = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let fits = |name: &String| {
        name.starts_with(last) && is_plain(name) && !before.split(',').any(|had| had == name)
    };
    names
        .into_iter()
        .filter(fits)
        .map(|name| CompletionCandidate::new(format!("{before}{name}")))
        .collect()
}

/// Nothing, if the cluster does not answer in time.
fn look_up<B: Backend + Default>(names: Names) -> BTreeSet<String> {
    // A credential helper must neither print over the prompt nor read from it.
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        let _ = rustix::stdio::dup2_stderr(&null);
        let _ = rustix::stdio::dup2_stdin(&null);
    }
    // The look-up has a thread of its own, because a credential helper blocks where no timer can end it.
    let (send, receive) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        if let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
        {
            let _ = send.send(runtime.block_on(list(B::default(), names)));
        }
    });
    receive
        .recv_timeout(PATIENCE)
        .ok()
        .flatten()
        .unwrap_or_default()
}

async fn list(backend: impl Backend, names: Names) -> Option<BTreeSet<String>> {
    let words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let kubeconfig = value(&words, &["--kubeconfig"]);
    let context = value(&words, &["--context"]);
    let namespace = value(&words, &["--namespace", "-n"]);
    let config = value(&words, &["--config"]);
    let access = Access {
        kubeconfig: kubeconfig.as_deref().map(Path::new),
        context: context.as_deref(),
        namespace: namespace.as_deref(),
        impersonation: &Impersonation {
            user: value(&words, &["--as"]),
            groups: values(&words, &["--as-group"]),
        },
        read_only: &|_| true,
        may_prompt: false,
    };
    let feed = match names {
        Names::Rollouts => Feed::Records(
            [(labels::RECORD, codec::HEAD)]
                .into_iter()
                .collect::<Labels>()
                .into(),
        ),
        Names::Nodes | Names::Zones => Feed::Nodes,
    };
    let ports = backend.connect(&access).await.ok()?;
    let listed = ports.watcher.watch(feed).next().await?.ok()?;
    let found = match (listed, names) {
        (Event::Record(Change::Listed(heads)), _) => heads
            .iter()
            .filter_map(|head| head.meta.labels.get(labels::ROLLOUT))
            .map(str::to_owned)
            .collect(),
        (Event::Node(Change::Listed(nodes)), Names::Zones) => {
            let label = Config::load(config.as_deref().map(Path::new))
                .ok()?
                .defaults()
                .zone_label;
            nodes
                .iter()
                .map(|node| node.zone(label.as_deref()).to_owned())
                .collect()
        }
        (Event::Node(Change::Listed(nodes)), _) => {
            nodes.iter().map(|node| node.name.to_string()).collect()
        }
        _ => return None,
    };
    Some(found)
}

/// The last of a flag's values.
fn value(words: &[String], spellings: &[&str]) -> Option<String> {
    values(words, spellings).pop()
}

/// A flag's values on a line that is unfinished, and that the shell has not expanded. Bash makes a word of `=`.
fn values(words: &[String], spellings: &[&str]) -> Vec<String> {
    let words = rejoin_names(words);
    let after = |at: usize, flag: &str| match words[at].strip_prefix(flag)? {
        "" => words[at + 1..]
            .iter()
            .map(String::as_str)
            .find(|word| *word != "="),
        rest => rest
            .strip_prefix('=')
            .or((!flag.starts_with("--")).then_some(rest)),
    };
    let found = (0..words.len()).filter_map(|at| spellings.iter().find_map(|flag| after(at, flag)));
    found.map(expand).collect()
}

/// Bash also splits `system:serviceaccount:retail:deployer` at each colon, and `ann@example.com` at the `@`.
fn rejoin_names(words: &[String]) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    let mut follows_separator = false;
    for word in words {
        let is_separator = word == ":" || word == "@";
        match joined.last_mut() {
            Some(last) if is_separator || follows_separator => last.push_str(word),
            _ => joined.push(word.clone()),
        }
        follows_separator = is_separator;
    }
    joined
}

/// Does what the shell would: drops the quotes, and fills in the home folder.
fn expand(word: &str) -> String {
    let word = word.trim_matches(['\'', '"']);
    match word.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest).display().to_string(),
        None => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_found_however_the_shell_split_it() {
        for line in [
            "-n retail",
            "-nretail",
            "--namespace=retail",
            "--namespace = retail",
            "-n a -n 'retail' --nodes",
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(
                value(&words, &["--namespace", "-n"]).as_deref(),
                Some("retail"),
                "{line}"
            );
        }
    }

    #[test]
    fn the_user_and_every_group_are_found_though_bash_split_them() {
        let line = "--as-group system : masters --as ann @ example.com --as-group=tills status";
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        assert_eq!(value(&words, &["--as"]).as_deref(), Some("ann@example.com"));
        assert_eq!(values(&words, &["--as-group"]), ["system:masters", "tills"]);
    }

    #[test]
    fn a_list_is_continued_with_plain_names_that_it_lacks() {
        let found = candidates(
            "east,",
            ["east", "west", "(none)"].map(str::to_owned).into(),
        );
        assert_eq!(
            found
                .iter()
                .map(CompletionCandidate::get_value)
                .collect::<Vec<_>>(),
            ["east,west"]
        );
    }
}
