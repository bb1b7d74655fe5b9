//! `rollwave promote`

use anyhow::Result;
use clap::Args;

use super::change::{Change, Following, on_terminal};
use super::exit::usage;
use super::select::Selection;
use super::wait::Wait;
use super::{Backend, Shell};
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
        self.change
            .make(
                shell,
                Some(Following {
                    wait: &self.wait,
                    stores: Some(&self.stores),
                }),
                |survey| {
                    Ok(Intent::Promote {
                        target: self.target(survey)?,
                        force: self.force,
                    })
                },
            )
            .await
    }

    fn target(&self, survey: &Survey) -> Result<Target> {
        Ok(match (self.stores.resolve(survey)?, self.to) {
            (Some(stores), _) => Target::Stores(stores),
            (_, Some(Stage::Ordinal(stage))) => Target::Stage(stage),
            (_, Some(Stage::Last)) => Target::Stage(survey.record.waves),
            (_, None) => Target::Stage(
                survey
                    .next_stage(self.force)
                    .map_err(|gate| Rejection::NotYet(survey.explain(&gate)))?,
            ),
        })
    }
}
