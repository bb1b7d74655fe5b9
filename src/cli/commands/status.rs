//! `rollwave status`

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::args::{Named, Output};
use crate::cli::backend::Backend;
use crate::cli::overview::Overview;
use crate::cli::shell::Shell;
use crate::cli::{advice, out};
use crate::fleet::text;
use crate::ops::visits::round::Need;
use crate::port::Place;
use crate::rollout::analysis;
use crate::rollout::analysis::Group;
use crate::rollout::engine::{State, Store, waves};
use crate::rollout::record::format;
use crate::rollout::status::{Status, Tally};
use std::sync::Arc;

const STORES_SHOWN: usize = 15;
const CAUSES_SHOWN: usize = 5;

#[derive(Args)]
pub struct ShowStatus {
    #[command(flatten)]
    rollout: Named,
    /// List every store, not only those that need a look
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    overview: Overview<'a>,
    next: String,
    causes: &'a [Group],
    stores: Vec<&'a Store>,
}

fn print_causes(groups: &[Group]) {
    if groups.iter().all(|group| group.stores.len() <= 1) {
        return;
    }
    out::line("");
    out::line("What the failures have in common:");
    for group in groups.iter().take(CAUSES_SHOWN) {
        out::line(format!("  {group}"));
        for finding in &group.findings {
            out::line(format!("    {finding}"));
        }
    }
    if groups.len() > CAUSES_SHOWN {
        let rest = text::count(groups.len() - CAUSES_SHOWN, "rarer reason");
        out::line(format!("  and {rest}"));
    }
}

fn print_heading(status: &Status, place: &Place) {
    let record = &status.record;
    let name = &record.name;
    let before = record.predecessor();
    let from = before
        .map(|before| format!("{} -> ", before.image_against(Some(&record.release))))
        .unwrap_or_default();
    out::line(format!(
        "{}  {}/{name}  {from}{}",
        place.context,
        place.namespace,
        record.release.image_against(before)
    ));
    out::line(status.summary());
}

fn print_standing(status: &Status, overview: &Overview, now: Timestamp) {
    let record = &status.record;
    if let Some(brake) = &record.brake {
        let age = text::age(now.duration_since(brake.at));
        out::line(format!("{brake} ({age} ago)"));
    }
    if let Some(goal) = &record.goal {
        out::line(format!(
            "going on to stage {}, as {} asked",
            goal.stage, goal.by
        ));
    }
    out::line(format!(
        "failed: {} of {} allowed",
        overview.failed, overview.failures_allowed
    ));
    out::line(format!(
        "not serving: {} of {}",
        overview.not_serving,
        text::count(status.stores.len(), "store")
    ));
    out::line(format!("driver: {}", overview.driver()));
    if let Some(words) = &overview.beyond_the_driver {
        out::warning(words);
    }
    if let Some(gate) = &overview.gate {
        out::line(format!("gate: {gate}"));
    }
    record
        .stages()
        .filter_map(|wave| waves::shortfall(record, wave))
        .for_each(out::line);
    record.policy().describe().iter().for_each(out::line);
    if let Err(newer) = format::check_writable(record) {
        out::warning(&newer.to_string());
    }
}

fn print_stages(status: &Status, stages: &[Tally], now: Timestamp) {
    let record = &status.record;
    let row = |tally: &Tally| {
        let promoted = match status.time_of(tally.stage) {
            Some(at) if tally.stage <= record.stage => format!("{at:.0}"),
            Some(at) => format!("due {at:.0}, in {}", text::age(at.duration_since(now))),
            None => "no".to_owned(),
        };
        [
            tally.stage.to_string(),
            promoted,
            tally.stores.to_string(),
            tally.updated.to_string(),
            tally.failing.to_string(),
        ]
    };
    out::table(
        ["STAGE", "PROMOTED", "STORES", "UPDATED", "FAILING"],
        stages.iter().map(row),
    );
}

fn remarks_with_age(store: &Store, now: Timestamp) -> String {
    let age = store.cluster.as_ref().map(|news| news.age(now));
    let parts = [store.remarks()]
        .into_iter()
        .chain(age)
        .filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("; ")
}

impl ShowStatus {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_with_news(name, Need::Show).await?;
        let mut snapshot = session.view.ready().await?;
        let stored = Arc::clone(&snapshot.rollout(name)?.stored);
        if !stored.has_clusters() && stored.stores.iter().any(|entry| entry.blocked.is_some()) {
            // What blocked a store when a driver last looked may be gone.
            snapshot = session.view.ready_with_neighbours().await?;
        }
        let snapshot = session.view.rule_out_lag(snapshot).await?;
        let status = &snapshot.rollout(name)?.status;
        let overview = Overview::new(status, snapshot.driver(name));
        let advice = advice::advise(&shell.globals, &snapshot, status);
        let causes = analysis::find_causes(status, &snapshot.fleet);
        if self.output.is_json() {
            return out::json(&Report {
                overview,
                next: advice.command,
                causes: &causes,
                stores: status.stores.iter().collect(),
            });
        }
        print_heading(status, session.place());
        print_standing(status, &overview, snapshot.at);
        out::line("");
        print_stages(status, &overview.stages, snapshot.at);
        self.print_stores(status);
        print_causes(&causes);
        out::line("");
        advice.print();
        Ok(())
    }

    fn print_stores(&self, status: &Status) {
        let needs_a_look = |store: &&Store| {
            let is_noted = store.fault.is_some()
                || store.until.is_some()
                || store.awaits.is_some()
                || store.missing_config.is_some()
                || !store.nodes_down().is_empty()
                || store
                    .cluster
                    .as_ref()
                    .is_some_and(|news| !news.remarks().is_empty());
            self.all || store.state.is_trouble() || is_noted || store.is_down()
        };
        let mut stores: Vec<_> = status.stores.iter().filter(needs_a_look).collect();
        if stores.is_empty() {
            return;
        }
        let shown = if self.all { stores.len() } else { STORES_SHOWN };
        if !self.all {
            stores.sort_by_key(|store| {
                (!store.is_down(), store.state != State::Failing, store.state)
            });
        }
        let row = |store: &&Store| {
            [
                store.name.to_string(),
                store.zone.to_string(),
                store.wave.to_string(),
                store.state.to_string(),
                out::number(store.running),
                out::number(store.target),
                remarks_with_age(store, status.at),
            ]
        };
        out::line("");
        out::table(
            [
                "STORE", "ZONE", "WAVE", "STATE", "RUNNING", "TARGET", "REASON",
            ],
            stores.iter().take(shown).map(row),
        );
        if stores.len() > shown {
            out::line(format!(
                "and {} more; --all lists every store",
                stores.len() - shown
            ));
        }
        if let Some(store) = stores.iter().find(|store| !store.log.is_empty()) {
            out::line("");
            out::line(format!("The last lines from {}:", store.name));
            for line in &store.log {
                out::line(format!("  {line}"));
            }
        }
    }
}
