//! `rollwave render`

use std::collections::HashSet;

use anyhow::Result;
use clap::Args;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::fleet::{ReleaseNumber, text};
use crate::rollout::engine::State;
use crate::rollout::engine::preview::Previewer;

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    rollout: Named,
    /// The store
    #[arg(long, required_unless_present = "all", conflicts_with = "all")]
    node: Option<String>,
    /// Every store, each on the release that it is meant to run now, as one stream of documents
    #[arg(long)]
    all: bool,
    /// This release [default: with --node, the current one]
    #[arg(long, value_name = "N")]
    release: Option<ReleaseNumber>,
}

impl Render {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.view.ready_with_neighbours().await?;
        let status = &snapshot.rollout(name)?.status;
        let record = &status.record;
        let named = match self.release {
            None if !self.all => Some(record.release.number),
            given => given,
        };
        let stores = match &self.node {
            Some(node) => vec![status.find_store(&node.to_lowercase()).map_err(usage)?],
            None => status.names(|store| store.state != State::Gone),
        };
        let previewer = Previewer::new(record, &snapshot.fleet);
        let sites = record.sites(&snapshot.fleet);
        let mut documents = Vec::new();
        let mut shared = HashSet::new();
        let mut left_out = Vec::new();
        for store in stores {
            let target = status.store(&store).and_then(|store| store.target);
            let is_adopted = target == Some(ReleaseNumber::ADOPTED) && record.adoption.is_some();
            let own_target = if is_adopted { None } else { target };
            let Some(number) = named.or(own_target) else {
                left_out.push(store);
                continue;
            };
            let release = record
                .find_release(number)
                .ok_or_else(|| usage(format!("{name} has no release {number} on record")))?;
            let site = sites
                .of(&store)
                .ok_or_else(|| usage(format!("the node of {store} is gone")))?;
            let unfit = |unfit| usage(format!("{store}: {unfit}"));
            if record.is_stack() {
                for object in previewer.stack_objects(release, &site).map_err(unfit)? {
                    documents.push(text::document(&object.shown())?);
                }
                continue;
            }
            let objects = previewer.objects(release, &site).map_err(unfit)?;
            for config in &objects.config_maps {
                let is_new = shared.insert(config.metadata.name.clone());
                if is_new {
                    documents.push(text::document(config)?);
                }
            }
            documents.push(text::document(&objects.deployment)?);
        }
        if !left_out.is_empty() {
            out::aside(format!(
                "left out, with no Deployment of their own yet: {}; --release N prints that release for every store",
                text::some_of(&left_out, 6)
            ));
        }
        out::documents(&documents);
        Ok(())
    }
}
