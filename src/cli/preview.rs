//! `rollwave preview`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use super::place::Placement;
use super::select::Selection;
use super::{Backend, Output, Shell, out};
use crate::fleet::{Node, text};
use crate::ops::start::Files;
use crate::ops::{Session, Subject, preview};
use crate::placement::affinity;
use crate::placement::preview::Preview as Verdicts;
use crate::placement::recipes::Recipe;
use crate::rollout::{self, names};

const NODES_SHOWN: usize = 5;

#[derive(Args)]
pub struct Preview {
    /// A rollout, deployment/NAME or daemonset/NAME
    #[arg(
        value_name = "NAME",
        required_unless_present = "file",
        conflicts_with = "file"
    )]
    subject: Option<String>,
    /// A manifest; - reads standard input
    #[arg(short, long, visible_alias = "filename", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Which of the manifest's workloads
    #[arg(long, value_name = "NAME", requires = "file")]
    workload: Option<String>,
    #[command(flatten)]
    marked: Selection,
    /// List every node, not a few for each reason
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    placement: Placement,
}

impl Preview {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        let mut recipe = self.placement.recipe(shell)?;
        let (session, mut preview) = self.judge(shell, &mut recipe).await?;
        let snapshot = session.snapshot();
        let (nodes, zones) = self.marked.read()?;
        if let Some(unknown) = nodes
            .iter()
            .find(|node| preview.verdict(&node.name).is_none())
        {
            return Err(unknown.error(format!("there is no node {}", unknown.name)));
        }
        if let Some(unknown) = zones.iter().find(|zone| {
            preview
                .nodes
                .iter()
                .all(|verdict| verdict.zone != zone.name)
        }) {
            return Err(unknown.error(format!("there is no zone {}", unknown.name)));
        }
        if !self.marked.is_empty() {
            preview.nodes.retain(|verdict| {
                nodes.iter().any(|node| node.name == verdict.name)
                    || zones.iter().any(|zone| zone.name == verdict.zone)
            });
        }
        if self.output.is_json() {
            return out::json(&preview);
        }
        print(&preview, self.all);
        if !self.marked.is_empty() {
            let all: Vec<&Node> = snapshot.fleet.nodes.iter().collect();
            out::line("");
            out::lines(&affinity::yaml(&affinity::terms_for(
                &all,
                |node| preview.verdict(&node.name).is_some(),
                recipe.zone_label.as_deref(),
            )));
        }
        Ok(())
    }

    async fn judge(
        &self,
        shell: &mut Shell<impl Backend>,
        recipe: &mut Recipe,
    ) -> Result<(Session, Verdicts)> {
        let subject = self.subject.clone().unwrap_or_default();
        let files = Files {
            manifest: self.file.clone(),
            workload: self.workload.clone(),
            inventory: None,
        }
        .load()?;
        shell.default_namespace(files.namespace());
        if self.file.is_none() && !subject.contains('/') {
            if !recipe.to_string().is_empty() {
                return Err(usage(
                    "a rollout runs one pod on each store, so --replicas and recipes do not apply",
                ));
            }
            let session = shell
                .open_rollout(&names::check_rollout(&subject).map_err(usage)?)
                .await?;
            let snapshot = session.ready_with_neighbours().await?;
            let record = &snapshot.rollout(&subject)?.survey.record;
            recipe.zone_label.clone_from(&record.settings().zone_label);
            return Ok((session, rollout::preview::of(record, &snapshot.fleet)));
        }
        let session = shell.open(Subject::Nodes).await?;
        let snapshot = session.ready_with_neighbours().await?;
        let preview = match files.into_manifest() {
            Some(manifest) => preview::of_manifest(&manifest, recipe, &snapshot)?,
            None => preview::of_workload(
                &session.fetch(&subject.parse().map_err(usage)?).await?,
                recipe,
                &snapshot.fleet,
            )?,
        };
        Ok((session, preview))
    }
}

pub fn print(preview: &Verdicts, all: bool) {
    let fitting = preview.nodes.iter().filter(|verdict| verdict.fits).count();
    out::line(format!(
        "The pod fits {fitting} of {}; {} would find no node.",
        text::count(preview.nodes.len(), "node"),
        preview.pending
    ));
    let mut by_cause: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for verdict in &preview.nodes {
        let gap = verdict
            .gap
            .iter()
            .map(|why| format!("fits, with a gap: {why}"));
        let preempts = verdict
            .preempts
            .iter()
            .filter(|_| all)
            .map(|pod| format!("preempts {pod}"));
        verdict
            .reasons
            .iter()
            .cloned()
            .chain(gap)
            .chain(preempts)
            .chain(
                verdict
                    .likelihood
                    .map(|likelihood| format!("fits, and by its soft rules is {likelihood}")),
            )
            .for_each(|cause| by_cause.entry(cause).or_default().push(&verdict.name));
    }
    let mut causes: Vec<_> = by_cause.into_iter().collect();
    causes.sort_by_key(|(_, nodes)| std::cmp::Reverse(nodes.len()));
    let (most_causes, most_nodes) = if all {
        (usize::MAX, usize::MAX)
    } else {
        (4 * NODES_SHOWN, NODES_SHOWN)
    };
    for (cause, nodes) in causes.iter().take(most_causes) {
        out::line(format!("  {cause}"));
        out::line(format!(
            "    {}: {}",
            text::count(nodes.len(), "node"),
            text::some_of(nodes, most_nodes)
        ));
    }
    if causes.len() > most_causes {
        out::line(format!(
            "  and {} more reasons; --all lists them",
            causes.len() - most_causes
        ));
    }
    for (is_warning, words) in preview.findings() {
        if is_warning {
            out::warning(&words)
        } else {
            out::line(format!("  {words}"))
        }
    }
    preview
        .unchecked
        .iter()
        .for_each(|what| out::line(format!("Unchecked: {what}")));
}
