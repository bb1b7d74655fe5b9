//! `rollwave place`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::consent::{Answer, Consent};
use crate::cli::exit::usage;
use crate::cli::placement_flags::Placement;
use crate::cli::shell::Shell;
use crate::cli::{out, program, verdicts};
use crate::fleet::text;
use crate::ops::workload::Reference;
use crate::ops::{Subject, place};
use crate::placement::recipes::{Plan, Request};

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

impl Place {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let recipe = self.placement.recipe(&shell.config)?;
        if !self.undo && recipe.to_string().is_empty() && recipe.failover_after.is_none() {
            return Err(usage(
                "name a recipe, such as --spread even or --one-zone, or --undo",
            ));
        }
        let request = if self.undo {
            Request::Undo
        } else {
            Request::Apply(recipe)
        };
        let session = shell.open(Subject::Nodes).await?;
        let plan = place::propose(&session, &self.workload, &request).await?;
        print(&plan);
        if plan.changes_nothing() {
            return Ok(());
        }
        let answer = self
            .consent
            .ask(&session, &plan.title, plan.pods_touched())?;
        if answer != Answer::DryRun {
            place::commit(&session, &plan).await?;
            out::line(format!(
                "Done. To watch it: {} console {}",
                program::name(),
                self.workload
            ));
        }
        Ok(())
    }
}

fn print(plan: &Plan) {
    out::line(&plan.title);
    if !plan.changes_nothing() {
        out::diff(&plan.before.diff(&plan.after));
        out::line("");
        verdicts::print(&plan.preview, verdicts::Judged::Pod, false);
        out::line(format!(
            "  it restarts {}",
            text::count(plan.restarts, "pod")
        ));
        for note in &plan.notes {
            out::line(format!("  {note}"));
        }
    }
    for warning in &plan.warnings {
        out::warning(warning);
    }
}
