//! `rollwave demo`

use anyhow::Result;
use clap::Args;

use super::console::show;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::shell::Shell;
use crate::demo::Content;
use crate::ops::{Session, Subject};
use crate::tui::Focus;
use crate::{demo, tui};

#[derive(Args)]
pub struct Demo {
    /// How many stores to simulate
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    stores: u16,
    /// Decides which stores are offline, and how long each takes
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Give each store a whole stack: a till, its database and a migration
    #[arg(long)]
    stack: bool,
    /// Make each store a whole cluster, with a stack
    #[arg(long)]
    clusters: bool,
}

impl Demo {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        tui::check_terminal().map_err(usage)?;
        let read_only = shell.globals.read_only;
        let scene = demo::Scene {
            stores: self.stores.into(),
            seed: self.seed,
            content: match (self.clusters, self.stack) {
                (true, _) => Content::StackInACluster,
                (false, true) => Content::Stack,
                (false, false) => Content::OneWorkload,
            },
        };
        let ports = shell.backend.simulate(scene, read_only)?;
        let session = Session::open(ports, &Subject::Rollout(demo::ROLLOUT.to_owned()));
        let focus = Focus::Rollout(demo::ROLLOUT.to_owned());
        let tour = tui::Tour {
            bad_image: demo::BAD_IMAGE,
            hardware_image: demo::HARDWARE_IMAGE,
            hardware_stages: demo::HARDWARE_STAGES,
        };
        show(shell, session, Some(focus), Some(tui::Guide::Demo(tour))).await
    }
}
