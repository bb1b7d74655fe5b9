//! `rollwave place`

use anyhow::Result;
use clap::Args;

use super::change::{Answer, Consent};
use super::exit::usage;
use super::select::read_list;
use super::{Backend, Shell, out, preview};
use crate::fleet::text;
use crate::ops::Subject;
use crate::ops::preview::Reference;
use crate::placement::recipes::{Recipe, Request, Spreading};
use crate::rollout::settings::{Period, label_key};

#[derive(Args)]
pub struct Place {
    /// deployment/NAME
    workload: Reference,
    /// Take out what earlier recipes put in, and restore the strategy and the replicas
    #[arg(long, conflicts_with = "Placement")]
    undo: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    placement: Placement,
}

#[derive(Args)]
#[command(next_help_heading = "Placement")]
pub struct Placement {
    /// How many pods [default: the workload's own number]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=150_000))]
    replicas: Option<u32>,
    /// soft, even, one-per-node or host-port:PORT
    #[arg(long, value_name = "HOW")]
    spread: Option<Spreading>,
    /// Stop one old pod before each new one starts
    #[arg(long)]
    kill_first: bool,
    /// Keep it in these zones
    #[arg(long, value_name = "LIST")]
    only_zones: Vec<String>,
    /// Lean towards these zones, and towards staying together
    #[arg(long, value_name = "LIST")]
    prefer_zones: Vec<String>,
    /// Keep every replica in one zone, which `rollwave run` changes if that zone fails
    #[arg(long)]
    one_zone: bool,
    /// How long the zone must be unable to serve first [default: 60s]
    #[arg(long, value_name = "DURATION")]
    failover_after: Option<Period>,
    /// The node label that names a zone
    #[arg(long, value_name = "LABEL", value_parser = label_key)]
    zone_label: Option<String>,
}

impl Placement {
    pub fn recipe(&self, shell: &Shell<impl Backend>) -> Result<Recipe> {
        let zones = |flag, list| {
            read_list(flag, list).map(|all| all.into_iter().map(|zone| zone.name).collect())
        };
        Ok(Recipe {
            spread: self.spread,
            kill_first: self.kill_first,
            only_zones: zones("--only-zones", &self.only_zones)?,
            prefer_zones: zones("--prefer-zones", &self.prefer_zones)?,
            one_zone: self.one_zone,
            failover_after: self.failover_after.map(Period::get),
            zone_label: self
                .zone_label
                .clone()
                .or(shell.config.defaults().zone_label)
                .filter(|label| !label.is_empty()),
            replicas: self.replicas.map(|replicas| replicas as usize),
        })
    }
}

impl Place {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let recipe = self.placement.recipe(shell)?;
        if !self.undo && recipe.to_string().is_empty() && recipe.failover_after.is_none() {
            return Err(usage(
                "name a recipe, such as --spread even or --one-zone, or --undo",
            ));
        }
        let session = shell.open(Subject::Nodes).await?;
        let plan = session
            .propose_place(
                &self.workload,
                &if self.undo {
                    Request::Undo
                } else {
                    Request::Apply(recipe)
                },
            )
            .await?;
        out::line(&plan.title);
        if plan.changes_nothing() {
            plan.warnings.iter().for_each(|words| out::warning(words));
            return Ok(());
        }
        out::diff(&plan.before.diff(&plan.after));
        out::line("");
        preview::print(&plan.preview, false);
        out::line(format!(
            "  it restarts {}",
            text::count(plan.restarts, "pod")
        ));
        plan.notes
            .iter()
            .for_each(|note| out::line(format!("  {note}")));
        plan.warnings.iter().for_each(|words| out::warning(words));
        if self
            .consent
            .ask(&session, &plan.title, plan.pods_touched())?
            != Answer::DryRun
        {
            session.commit_place(&plan).await?;
            out::line(format!(
                "Done. To watch it: {} console {}",
                super::program::name(),
                self.workload
            ));
        }
        Ok(())
    }
}
