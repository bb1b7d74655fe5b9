//! Answers a shell, or kubectl, with the candidates for one word.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};

use clap::{Arg, Command, CommandFactory};
use clap_complete::engine::ValueCompleter;
use clap_complete::{ArgValueCompleter, CompleteEnv, CompletionCandidate, PathCompleter};

use super::names::{Names, look_up};
use crate::cli::backend::Backend;
use crate::cli::commands::completions::VARIABLE;
use crate::cli::parser::Cli;
use crate::cli::{out, program};

/// What kubectl runs to complete a plugin's words.
const KUBECTL_HOOK: &str = "kubectl_complete-rollwave";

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

fn command<B: Backend + Default>() -> Command {
    let teach = |arg: Arg| {
        let names = match arg.get_id().as_str() {
            "name" => Names::Rollouts,
            "node" | "nodes" => Names::Nodes,
            "zones" | "only_zones" | "prefer_zones" => Names::Zones,
            "name_or_file" => return arg.add(ArgValueCompleter::new(rollouts_and_files::<B>)),
            _ => return arg,
        };
        arg.add(ArgValueCompleter::new(move |typed: &OsStr| {
            candidates(&typed.to_string_lossy(), look_up::<B>(names))
        }))
    };
    Cli::command().mut_subcommands(|verb| verb.mut_args(teach))
}

fn rollouts_and_files<B: Backend + Default>(typed: &OsStr) -> Vec<CompletionCandidate> {
    let mut found = candidates(&typed.to_string_lossy(), look_up::<B>(Names::Rollouts));
    found.extend(PathCompleter::file().complete(typed));
    found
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

#[cfg(test)]
mod tests {
    use super::*;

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
