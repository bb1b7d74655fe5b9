//! The verbs that are one intent and nothing more: `rollback`, `retry`, `hold`, `unhold`, `pause`, `resume`, `move`,
//! `enroll`.

use anyhow::Result;
use clap::Args;

use super::change::{Change, Following};
use super::select::Selection;
use super::wait::Wait;
use super::{Backend, Shell};
use crate::input::Source;
use crate::ops::start::read_inventory;
use crate::rollout::Intent;

#[derive(Args)]
pub struct Rollback {
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

impl Rollback {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change
            .make(
                shell,
                Some(Following {
                    wait: &self.wait,
                    stores: Some(&self.stores),
                }),
                |survey| {
                    Ok(self
                        .stores
                        .resolve(survey)?
                        .map_or(Intent::RollBackRelease, Intent::RollBack))
                },
            )
            .await
    }
}

#[derive(Args)]
pub struct Retry {
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

impl Retry {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change
            .make(
                shell,
                Some(Following {
                    wait: &self.wait,
                    stores: Some(&self.stores),
                }),
                |survey| self.stores.resolve(survey).map(Intent::Retry),
            )
            .await
    }
}

#[derive(Args)]
pub struct Hold {
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
}

impl Hold {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change
            .make(shell, None, |survey| {
                self.stores.required(survey).map(Intent::Hold)
            })
            .await
    }
}

#[derive(Args)]
pub struct Unhold {
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
}

impl Unhold {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change
            .make(shell, None, |survey| {
                self.stores.resolve(survey).map(Intent::Unhold)
            })
            .await
    }
}

#[derive(Args)]
pub struct Pause {
    #[command(flatten)]
    change: Change,
}

impl Pause {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change.make(shell, None, |_| Ok(Intent::Pause)).await
    }
}

#[derive(Args)]
pub struct Resume {
    /// Waive the stores that have failed so far, on the record
    #[arg(long, requires = "reason")]
    force: bool,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    wait: Wait,
}

impl Resume {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change
            .make(
                shell,
                Some(Following {
                    wait: &self.wait,
                    stores: None,
                }),
                |_| Ok(Intent::Resume { force: self.force }),
            )
            .await
    }
}

#[derive(Args)]
pub struct Move {
    /// The wave to move them to
    #[arg(long, value_name = "K")]
    wave: usize,
    #[command(flatten)]
    stores: Selection,
    #[command(flatten)]
    change: Change,
}

impl Move {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        self.change
            .make(shell, None, |survey| {
                Ok(Intent::Move {
                    stores: self.stores.required(survey)?,
                    wave: self.wave,
                })
            })
            .await
    }
}

#[derive(Args)]
pub struct Enroll {
    /// The new stores' details. Rows of stores that are known may be there too
    #[arg(long, value_name = "CSV")]
    inventory: std::path::PathBuf,
    #[command(flatten)]
    change: Change,
}

impl Enroll {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let inventory = read_inventory(&Source::read(&self.inventory)?)?;
        self.change
            .make(shell, None, |_| Ok(Intent::Enroll(inventory)))
            .await
    }
}
