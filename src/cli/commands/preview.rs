//! `rollwave preview`

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};

use crate::cli::args::Output;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::placement_flags::Placement;
use crate::cli::select::Selection;
use crate::cli::shell::Shell;
use crate::cli::verdicts::Judged;
use crate::cli::{out, verdicts};
use crate::fleet::Node;
use crate::ops::files::Files;
use crate::ops::visits::round::Need;
use crate::ops::{Session, Subject, preview, workload};
use crate::placement::affinity;
use crate::placement::preview::Preview as Verdicts;
use crate::placement::recipes::Recipe;
use crate::rollout::engine;
use crate::rollout::record::Record;
use crate::rollout::spec::{SettingsPatch, Sites, StoreKind, Traits, names};

#[derive(Args)]
#[command(group = ArgGroup::new("whole").multiple(true))]
pub struct Preview {
    /// A rollout, deployment/NAME or daemonset/NAME
    #[arg(
        value_name = "NAME",
        required_unless_present = "file",
        conflicts_with = "file"
    )]
    subject: Option<String>,
    /// A manifest: a file, a folder or - for standard input. It may be repeated
    #[arg(short, long, visible_alias = "filename", value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Judge whether all the manifest's objects fit each store at once, and its claims can be bound
    #[arg(long, requires = "file", conflicts_with = "workload", group = "whole")]
    stack: bool,
    /// The same, where a store is the nodes that share a value of this label
    #[arg(long, value_name = "KEY", requires = "file", conflicts_with_all = ["workload", "clusters"], group = "whole")]
    store_label: Option<String>,
    /// The same, where a store is a cluster whose context matches
    #[arg(
        long,
        value_name = "PATTERN",
        requires = "file",
        conflicts_with = "workload",
        group = "whole"
    )]
    clusters: Option<String>,
    /// With --stack, the store details
    #[arg(long, value_name = "CSV", requires = "whole")]
    inventory: Option<PathBuf>,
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
        let mut recipe = self.placement.recipe(&shell.config)?;
        let (session, mut preview) = self.judge(shell, &mut recipe).await?;
        let snapshot = session.view.snapshot();
        self.keep_listed(&mut preview)?;
        let rollout = self
            .subject
            .as_ref()
            .and_then(|name| snapshot.rollout(name).ok());
        let traits = match rollout {
            Some(rollout) => rollout.status.record.traits(&snapshot.fleet),
            None => Traits::of_labels(Sites::new(&snapshot.fleet, &snapshot.namespace)),
        };
        self.marked
            .narrow(&mut preview.nodes, &traits, |verdict| &verdict.name)?;
        if self.output.is_json() {
            return out::json(&preview);
        }
        let judged = self.judged(rollout.map(|it| &it.status.record));
        verdicts::print(&preview, judged, self.all);
        if !self.marked.is_empty() && judged != Judged::StackOnStores {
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

    fn judged(&self, record: Option<&Record>) -> Judged {
        let has_larger_stores =
            record.is_some_and(|it| it.settings().store_kind() != StoreKind::Node);
        if has_larger_stores || self.store_label.is_some() || self.clusters.is_some() {
            Judged::StackOnStores
        } else if self.stack || record.is_some_and(Record::is_stack) {
            Judged::StackOnNodes
        } else {
            Judged::Pod
        }
    }

    /// Narrows the preview to `--nodes` and `--zones`, if either is given.
    fn keep_listed(&self, preview: &mut Verdicts) -> Result<()> {
        if !self.marked.has_lists() {
            return Ok(());
        }
        let (nodes, zones) = self.marked.read()?;
        for node in &nodes {
            if preview.verdict(&node.name).is_none() {
                return Err(node.error(format!("there is no node {}", node.name)));
            }
        }
        for zone in &zones {
            let exists = preview
                .nodes
                .iter()
                .any(|verdict| verdict.zone == zone.name);
            if !exists {
                return Err(zone.error(format!("there is no zone {}", zone.name)));
            }
        }
        preview.nodes.retain(|verdict| {
            nodes.iter().any(|node| node.name == verdict.name)
                || zones.iter().any(|zone| zone.name == verdict.zone)
        });
        Ok(())
    }

    async fn judge(
        &self,
        shell: &mut Shell<impl Backend>,
        recipe: &mut Recipe,
    ) -> Result<(Session, Verdicts)> {
        let subject = self.subject.clone().unwrap_or_default();
        let files = Files {
            manifests: self.file.clone(),
            workload: self.workload.clone(),
            inventory: self.inventory.clone(),
        }
        .load()?;
        let is_stack = self.stack || self.store_label.is_some() || self.clusters.is_some();
        files.check(is_stack)?;
        shell.default_namespace(files.namespace(is_stack));
        if is_stack {
            if !recipe.to_string().is_empty() {
                return Err(usage(
                    "a stack's workloads have their own replicas, so --replicas and recipes do not apply",
                ));
            }
            let session = shell.open(Subject::Nodes).await?;
            let mut settings = SettingsPatch::default();
            for (flag, value) in [
                ("store-label", &self.store_label),
                ("clusters", &self.clusters),
            ] {
                if let Some(value) = value {
                    settings
                        .read(flag, value)
                        .map_err(|cause| usage(format!("--{flag}: {cause}")))?;
                }
            }
            let preview = preview::of_stack(&session, &files, settings).await?;
            return Ok((session, preview));
        }
        let is_rollout = self.file.is_empty() && !subject.contains('/');
        if is_rollout {
            if !recipe.to_string().is_empty() {
                return Err(usage(
                    "a rollout runs one pod on each store, so --replicas and recipes do not apply",
                ));
            }
            let session = shell
                .open_with_news(
                    &names::check_rollout(&subject).map_err(usage)?,
                    Need::Preview,
                )
                .await?;
            let snapshot = session.view.ready_with_neighbours().await?;
            let record = &snapshot.rollout(&subject)?.status.record;
            recipe.zone_label.clone_from(&record.settings().zone_label);
            return Ok((session, engine::preview::of(record, &snapshot.fleet)));
        }
        let session = shell.open(Subject::Nodes).await?;
        let snapshot = session.view.ready_with_neighbours().await?;
        let preview = match files.single()? {
            Some(manifest) => preview::of_manifest(&manifest, recipe, &snapshot)?,
            None => {
                let reference = subject.parse().map_err(usage)?;
                let live = workload::fetch(&session, &reference).await?;
                preview::of_workload(&live, recipe, &snapshot.fleet)?
            }
        };
        Ok((session, preview))
    }
}
