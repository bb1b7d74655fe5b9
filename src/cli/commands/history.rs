//! `rollwave history`

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::args::{Named, Output};
use crate::cli::backend::Backend;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::fleet::ReleaseNumber;
use crate::rollout::record::{Event, Outcome, Release};

#[derive(Args)]
pub struct History {
    #[command(flatten)]
    rollout: Named,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report<'a> {
    name: &'a str,
    releases: Vec<Kept<'a>>,
    events: Vec<&'a Event>,
}

#[derive(Serialize)]
struct Kept<'a> {
    release: ReleaseNumber,
    started: Timestamp,
    by: &'a str,
    outcome: Outcome,
    images: Vec<&'a str>,
}

impl<'a> From<&'a Release> for Kept<'a> {
    fn from(release: &'a Release) -> Self {
        let images = release
            .spec
            .workload()
            .template
            .images()
            .into_iter()
            .map(|(_, image)| image)
            .collect();
        Self {
            release: release.number,
            started: release.started,
            by: &release.by,
            outcome: release.outcome,
            images,
        }
    }
}

impl History {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let snapshot = shell.open_rollout(name).await?.view.ready().await?;
        let record = &snapshot.rollout(name)?.stored;
        let releases: Vec<Kept> = record
            .earlier
            .iter()
            .chain([&record.release])
            .map(Kept::from)
            .collect();
        if self.output.is_json() {
            return out::json(&Report {
                name,
                releases,
                events: record.history.iter().collect(),
            });
        }
        let kept = |kept: &Kept| {
            [
                kept.release.to_string(),
                format!("{:.0}", kept.started),
                kept.outcome.to_string(),
                kept.images.join(", "),
            ]
        };
        out::table(
            ["RELEASE", "STARTED", "OUTCOME", "IMAGES"],
            releases.iter().map(kept),
        );
        out::line("");
        let event = |event: &Event| {
            [
                format!("{:.0}", event.at),
                event.release.to_string(),
                event.by.clone(),
                event.to_string(),
            ]
        };
        out::table(
            ["TIME", "RELEASE", "BY", "WHAT"],
            record.history.iter().map(event),
        );
        Ok(())
    }
}
