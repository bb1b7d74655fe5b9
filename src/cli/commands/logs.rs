//! `rollwave logs`

use anyhow::{Result, bail};
use clap::Args;
use futures::TryStreamExt;
use regex_lite::Regex;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::fleet::text;
use crate::ops::logs::{self, Source, sources};
use crate::ops::visits::round;
use crate::port::LogRequest;
use crate::rollout::health::Observed;
use std::collections::BTreeSet;

#[derive(Args)]
pub struct Logs {
    #[command(flatten)]
    rollout: Named,
    /// The store
    #[arg(long)]
    node: String,
    /// Keep printing until the container stops
    #[arg(short, long)]
    follow: bool,
    /// The container's run before its last restart
    #[arg(short, long)]
    previous: bool,
    /// In a stack, the workload or Job [default: the one that fails, or else the one with the newest pod]
    #[arg(long, value_name = "[KIND/]NAME")]
    component: Option<String>,
    /// The container [default: the one that fails, or else the first]
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,
    /// The old pod, where a new one stands beside it
    #[arg(long)]
    old: bool,
    /// Begin this many lines from the end
    #[arg(long, value_name = "N")]
    tail: Option<usize>,
    /// Print only the lines that match
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    grep: Option<Regex>,
}

impl Logs {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let session = shell.open_rollout(&self.rollout.name).await?;
        let snapshot = session.view.ready().await?;
        let status = &snapshot.rollout(&self.rollout.name)?.status;
        let store = status
            .find_store(&self.node.to_lowercase())
            .map_err(usage)?;
        let later = round::look_at(&session, &self.rollout.name, &store).await?;
        let site = Observed::of(&status.record, &later.fleet, &store);
        let source = self.choose(&store, sources(&site.pods))?;
        let Source { pod, container, .. } = &source;
        let offline = if site.is_online() {
            ""
        } else {
            "; the store is offline, so its log may be out of reach"
        };
        out::aside(format!("pod {pod}, container {container}{offline}"));
        let request = LogRequest {
            previous: self.previous,
            follow: self.follow,
            tail: self.tail,
            ..source.request()
        };
        let mut lines = logs::read(&*session.ports.inspector, &request);
        while let Some(line) = lines.try_next().await? {
            let is_wanted = self
                .grep
                .as_ref()
                .is_none_or(|wanted| wanted.is_match(&line));
            if is_wanted && !out::is_read(&line) {
                break;
            }
        }
        Ok(())
    }

    fn choose(&self, store: &str, mut sources: Vec<Source>) -> Result<Source> {
        if let Some(wanted) = &self.component {
            let known: BTreeSet<String> = sources
                .iter()
                .filter_map(|source| source.component.clone())
                .collect();
            sources.retain(|source| source.is_of(wanted));
            if sources.is_empty() {
                let known = if known.is_empty() {
                    String::new()
                } else {
                    format!(", only of {}", text::some_of(&Vec::from_iter(known), 10))
                };
                return Err(usage(format!(
                    "{store} has no pod of {wanted} with a container{known}"
                )));
            }
        }
        sources.retain(|source| source.old == self.old);
        if sources.is_empty() {
            bail!(
                "{store} has no {}pod with a container yet",
                if self.old { "old " } else { "" }
            );
        }
        let wanted = |source: &&Source| {
            self.container
                .as_ref()
                .is_none_or(|name| *name == source.container)
        };
        sources.iter().find(wanted).cloned().ok_or_else(|| {
            let names: Vec<_> = sources.iter().map(|source| &source.container).collect();
            usage(format!(
                "the pod on {store} has no such container; it has {}",
                text::some_of(&names, 10)
            ))
        })
    }
}
