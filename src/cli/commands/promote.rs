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
use crate::fleet::Fleet;
use crate::rollout::intent::{Intent, Rejection, Target};
use crate::rollout::spec::Stage;
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Promote {
    /// The stage to reach, gate by gate: its ordinal, or `all`
    #[arg(long, value_name = "STAGE", value_parser = stage, conflicts_with_all = ["nodes", "zones", "conditions"])]
    to: Option<To>,
    #[command(flatten)]
    stores: Selection,
    /// Pass closed gates, on the record
    #[arg(long, requires = "reason")]
    force: bool,
    /// Update the named stores once outside their windows and freezes, on the record
    #[arg(long, requires = "reason", conflicts_with = "to")]
    ignore_window: bool,
    /// Withdraw a --to goal that has not been reached
    #[arg(long, conflicts_with_all = ["to", "nodes", "zones", "conditions", "force", "ignore_window"])]
    cancel: bool,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

#[derive(Clone, Copy)]
enum To {
    Ordinal(Stage),
    Last,
}

fn stage(text: &str) -> Result<To, &'static str> {
    if text == "all" {
        Ok(To::Last)
    } else {
        text.parse()
            .map(To::Ordinal)
            .map_err(|_| "expected a stage's ordinal, or `all`")
    }
}

impl Promote {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        if self.cancel {
            return self
                .change
                .make(shell, None, |_, _| Ok(Intent::CancelGoal))
                .await;
        }
        if self.to.is_none() && self.stores.is_empty() && !on_terminal() {
            return Err(usage(
                "without a terminal, promote needs --to, --nodes or --zones, so that a retried job cannot advance twice",
            ));
        }
        let following = Following::new(&self.wait, Some(&self.stores));
        let intent = |status: &Status, fleet: &Fleet| {
            let force = self.force;
            if self.ignore_window {
                let stores = self.stores.required(status, fleet)?;
                return Ok(Intent::IgnoreWindow { stores, force });
            }
            let target = self.target(status, fleet)?;
            Ok(Intent::Promote { target, force })
        };
        self.change.make(shell, Some(following), intent).await
    }

    fn target(&self, status: &Status, fleet: &Fleet) -> Result<Target> {
        if let Some(stores) = self.stores.resolve(status, fleet)? {
            return Ok(Target::Stores(stores));
        }
        let stage = match self.to {
            Some(To::Ordinal(stage)) => stage,
            Some(To::Last) => status.record.last_stage,
            None => status
                .next_stage(self.force)
                .map_err(|gate| Rejection::NotYet(status.explain(&gate)))?,
        };
        Ok(Target::Stage(stage))
    }
}
