//! `rollwave render`

use std::collections::HashSet;

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use super::{Backend, Named, Shell, out};
use crate::fleet::text;
use crate::rollout::State;
use crate::rollout::preview::Renderer;

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    rollout: Named,
    /// The store
    #[arg(long, required_unless_present = "all", conflicts_with = "all")]
    node: Option<String>,
    /// Every store, as one stream of documents
    #[arg(long)]
    all: bool,
    /// An earlier release, instead of the current one
    #[arg(long, value_name = "N")]
    release: Option<u32>,
}

impl Render {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let snapshot = shell.open_rollout(name).await?.ready_with_neighbours().await?;
        let survey = &snapshot.rollout(name)?.survey;
        let record = &survey.record;
        let number = self.release.unwrap_or(record.release.number);
        let release =
            record.find_release(number).ok_or_else(|| usage(format!("{name} has no release {number} on record")))?;
        let stores = match &self.node {
            Some(node) => vec![survey.find_store(&node.to_lowercase()).map_err(usage)?],
            None => survey.names(|store| store.state != State::Gone),
        };
        let (renderer, mut documents, mut shared) =
            (Renderer::new(record, &snapshot.fleet), Vec::new(), HashSet::new());
        for store in stores {
            let node = snapshot.fleet.nodes.get(&store).ok_or_else(|| usage(format!("the node of {store} is gone")))?;
            let body = renderer.render(release, node).map_err(|unfit| usage(format!("{store}: {unfit}")))?;
            documents.extend(
                body.configs.iter().filter(|config| shared.insert(config.metadata.name.clone())).map(text::yaml),
            );
            documents.push(text::yaml(&body));
        }
        out::lines(&documents.join("---\n"));
        Ok(())
    }
}
