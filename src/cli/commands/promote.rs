//! `rollwave promote`

use anyhow::Result;
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::{Change, Following};
use crate::cli::consent::on_terminal;
use crate::cli::exit::usage;
use crate::cli::select::Selection;
use crate::cli::shell::Shell;
use crate::cli::wait::Wait;
use crate::rollout::{Intent, Rejection, Survey, Target};

#[derive(Args)]
pub struct Promote {
    /// The stage to reach, gate by gate: its ordinal, or `all`
    #[arg(long, value_name = "STAGE", value_parser = stage, conflicts_with_all = ["nodes", "zones"])]
    to: Option<Stage>,
    #[command(flatten)]
    stores: Selection,
    /// Pass closed gates, on the record
    #[arg(long, requires = "reason")]
    force: bool,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

#[derive(Clone, Copy)]
enum Stage {
    Ordinal(usize),
    Last,
}

fn stage(text: &str) -> Result<Stage, &'static str> {
    if text == "all" {
        Ok(Stage::Last)
    } else {
        text.parse()
            .map(Stage::Ordinal)
            .map_err(|_| "expected a stage's ordinal, or `all`")
    }
}

impl Promote {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        if self.to.is_none() && self.stores.is_empty() && !on_terminal() {
            return Err(usage(
                "without a terminal, promote needs --to, --nodes or --zones, so that a retried job cannot advance twice",
            ));
        }
        let following = Following::new(&self.wait, Some(&self.stores));
        let intent = |survey: &Survey| {
            Ok(Intent::Promote {
                target: self.target(survey)?,
                force: self.force,
            })
        };
        self.change.make(shell, Some(following), intent).await
    }

    fn target(&self, survey: &Survey) -> Result<Target> {
        if let Some(stores) = self.stores.resolve(survey)? {
            return Ok(Target::Stores(stores));
        }
        let stage = match self.to {
            Some(Stage::Ordinal(stage)) => stage,
            Some(Stage::Last) => survey.record.waves,
            None => survey
                .next_stage(self.force)
                .map_err(|gate| Rejection::NotYet(survey.explain(&gate)))?,
        };
        Ok(Target::Stage(stage))
    }
}
