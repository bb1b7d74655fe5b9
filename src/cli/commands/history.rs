//! `rollwave history`

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::args::{Named, Output};
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::fleet::ReleaseNumber;
use crate::ops::Rollout;
use crate::rollout::record::{Event, Outcome, Record, Release};
use crate::rollout::status::StoreHistory;

#[derive(Args)]
pub struct History {
    #[command(flatten)]
    rollout: Named,
    /// Only what happened to this store, with each of its admissions, arrivals and failures
    #[arg(long)]
    node: Option<String>,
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
struct StoreReport<'a> {
    name: &'a str,
    store: &'a str,
    events: Vec<&'a Event>,
    /// Why some events may be missing.
    gap: Option<&'a str>,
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
            .components()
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
        let found = snapshot.rollout(name)?;
        match &self.node {
            Some(node) => self.print_one_store(found, &node.to_lowercase()),
            None => self.print_all(&found.stored),
        }
    }

    fn print_one_store(&self, found: &Rollout, store: &str) -> Result<()> {
        let record = &found.stored;
        let StoreHistory { events, gap } = StoreHistory::of(record, store);
        // A store that was pruned still has a history.
        if !events.iter().any(|event| event.is_about(store)) {
            found.status.find_store(store).map_err(usage)?;
        }
        if self.output.is_json() {
            return out::json(&StoreReport {
                name: &record.name,
                store,
                events,
                gap,
            });
        }
        print_events(events);
        if let Some(gap) = gap {
            out::aside(format!("note: {gap}"));
        }
        Ok(())
    }

    fn print_all(&self, record: &Record) -> Result<()> {
        let name = &record.name;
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
        print_events(record.history.iter());
        Ok(())
    }
}

fn print_events<'a>(events: impl IntoIterator<Item = &'a Event>) {
    let row = |event: &Event| {
        [
            format!("{:.0}", event.at),
            event.release.to_string(),
            event.by.clone(),
            event.in_full(),
        ]
    };
    out::table(
        ["TIME", "RELEASE", "BY", "WHAT"],
        events.into_iter().map(row),
    );
}
