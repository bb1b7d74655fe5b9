//! `rollwave console` and `rollwave demo`

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use super::{Backend, Shell};
use crate::ops::{Session, Subject};
use crate::rollout::names;
use crate::{demo, tui};

#[derive(Args, Default)]
pub struct Console {
    /// The rollout [default: the only one, or else a picker]
    #[arg(value_parser = names::check_rollout)]
    name: Option<String>,
}

impl Console {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        tui::check_terminal().map_err(usage)?;
        let session = shell.open(self.name.clone().map_or(Subject::All, Subject::Rollout)).await?;
        show(shell, session, self.name, None).await
    }
}

#[derive(Args)]
pub struct Demo {
    /// How many stores to simulate
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    stores: u16,
    /// Decides which stores are offline, and how long each takes
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl Demo {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        tui::check_terminal().map_err(usage)?;
        let port = shell.backend.simulate(self.stores.into(), self.seed, shell.globals.read_only)?;
        let session = Session::open(port, &Subject::Rollout(demo::ROLLOUT.to_owned()));
        show(shell, session, Some(demo::ROLLOUT.to_owned()), Some(tui::Tour { bad_image: demo::BAD_IMAGE })).await
    }
}

async fn show(
    shell: &Shell<impl Backend>,
    session: Session,
    name: Option<String>,
    tour: Option<tui::Tour>,
) -> Result<()> {
    // Before raw mode, so that a credential helper can prompt and an error stays on the screen.
    let snapshot = session.ready().await?;
    if let Some(name) = &name {
        snapshot.rollout(name)?;
    }
    let mut config = shell.config.clone();
    config.console.mouse &= !shell.globals.no_mouse;
    tui::run(session, config, name, tour).await
}
