//! `rollwave render`

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use super::{Backend, Named, Shell, out};
use crate::fleet::text;
use crate::rollout::preview;

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    rollout: Named,
    /// The store
    #[arg(long)]
    node: String,
    /// An earlier release, instead of the current one
    #[arg(long, value_name = "N")]
    release: Option<u32>,
}

impl Render {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let snapshot = shell.open_rollout(name).await?.ready_with_neighbours().await?;
        let survey = &snapshot.rollout(name)?.survey;
        let (record, store) = (&survey.record, survey.find_store(&self.node.to_lowercase()).map_err(usage)?);
        let number = self.release.unwrap_or(record.release.number);
        let release =
            record.find_release(number).ok_or_else(|| usage(format!("{name} has no release {number} on record")))?;
        let node = snapshot.fleet.nodes.get(&store).ok_or_else(|| usage(format!("the node of {store} is gone")))?;
        let body = preview::render(record, release, &snapshot.fleet, node)
            .map_err(|unfit| usage(format!("{store}: {unfit}")))?;
        out::lines(&text::yaml(&body));
        Ok(())
    }
}
