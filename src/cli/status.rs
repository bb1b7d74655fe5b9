//! `rollwave status`

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use super::{Backend, Named, Output, Shell, advice, out};
use crate::fleet::{Lease, text};
use crate::rollout::ahead::Ahead;
use crate::rollout::causes::{self, Group};
use crate::rollout::policy::Policy;
use crate::rollout::record::Brake;
use crate::rollout::survey::Tally;
use crate::rollout::{Phase, State, Store, Survey, codec, waves};

const STORES_SHOWN: usize = 15;
const CAUSES_SHOWN: usize = 5;

#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    rollout: Named,
    /// List every store, not only those that need a look
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: Output,
}

/// What `status` and `list` both say of a rollout.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview<'a> {
    name: &'a str,
    namespace: &'a str,
    release: u32,
    /// The same, unless that was rolled back. The images are this one's.
    release_in_force: Option<u32>,
    images: Vec<&'a str>,
    stage: usize,
    goal: Option<usize>,
    phase: Phase,
    brake: Option<&'a Brake>,
    /// Set when the cluster is ahead of the record.
    ahead: Option<&'a Ahead>,
    driver: Option<Driver<'a>>,
    waiting_for_driver: bool,
    failed: usize,
    failures_allowed: usize,
    not_serving: usize,
    behind: usize,
    /// What keeps the next stage from being promoted.
    gate: Option<String>,
    next_promotion: Option<Timestamp>,
    policy: &'a Policy,
    stages: Vec<Tally>,
}

#[derive(Serialize)]
struct Driver<'a> {
    holder: Option<&'a str>,
    renewed: Timestamp,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    overview: Overview<'a>,
    next: String,
    causes: &'a [Group],
    stores: &'a [Store],
}

impl<'a> Overview<'a> {
    pub fn new(survey: &'a Survey, driver: Option<&'a Lease>) -> Self {
        let record = &survey.record;
        let in_force = record.release_in_force();
        let images = in_force
            .map(|release| release.workload.template.images())
            .unwrap_or_default();
        Self {
            name: &record.name,
            namespace: &record.namespace,
            release: record.release.number,
            release_in_force: in_force.map(|release| release.number),
            images: images.into_iter().map(|(_, image)| image).collect(),
            stage: record.stage,
            goal: record.goal.as_ref().map(|goal| goal.stage),
            phase: survey.phase,
            brake: record.brake.as_ref(),
            ahead: survey.ahead(),
            driver: driver.map(|lease| Driver {
                holder: lease.holder.as_deref(),
                renewed: lease.renewed,
            }),
            waiting_for_driver: driver.is_none() && survey.wants_driver(),
            failed: record.failed(),
            failures_allowed: record.failures_allowed(),
            not_serving: survey.not_serving(),
            behind: survey.behind(),
            gate: survey.gate().map(|gate| gate.to_string()),
            next_promotion: survey.scheduled(),
            policy: record.policy(),
            stages: survey.tallies(),
        }
    }

    pub fn driver(&self) -> &str {
        let nobody = if self.waiting_for_driver {
            "none, and work is waiting for one"
        } else {
            "none"
        };
        self.driver
            .as_ref()
            .and_then(|driver| driver.holder)
            .unwrap_or(nobody)
    }
}

fn print_causes(groups: &[Group]) {
    if groups.iter().any(|group| group.stores.len() > 1) {
        out::line("");
        out::line("What the failures have in common:");
        for group in groups.iter().take(CAUSES_SHOWN) {
            out::line(format!("  {group}"));
            group
                .findings
                .iter()
                .for_each(|finding| out::line(format!("    {finding}")));
        }
        if groups.len() > CAUSES_SHOWN {
            out::line(format!(
                "  and {}",
                text::count(groups.len() - CAUSES_SHOWN, "rarer reason")
            ));
        }
    }
}

impl Status {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let mut snapshot = session.ready().await?;
        if snapshot
            .rollout(name)?
            .stored
            .stores
            .iter()
            .any(|entry| entry.blocked.is_some())
        {
            // What blocked a store when a driver last looked may be gone.
            snapshot = session.ready_with_neighbours().await?;
        }
        let snapshot = session.rule_out_lag(snapshot).await?;
        let survey = &snapshot.rollout(name)?.survey;
        let (overview, advice) = (
            Overview::new(survey, snapshot.driver(name)),
            shell.advise(&snapshot, survey),
        );
        let causes = causes::find(survey, &snapshot.fleet);
        if self.output.is_json() {
            return out::json(&Report {
                overview,
                next: advice.command,
                causes: &causes,
                stores: &survey.stores,
            });
        }
        let (record, place) = (&survey.record, session.place());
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
        out::line(advice::summary(survey));
        record.brake.iter().for_each(|brake| {
            out::line(format!(
                "{brake} ({} ago)",
                text::age(snapshot.at.duration_since(brake.at))
            ))
        });
        record.goal.iter().for_each(|goal| {
            out::line(format!(
                "going on to stage {}, as {} asked",
                goal.stage, goal.by
            ))
        });
        out::line(format!(
            "failed: {} of {} allowed",
            overview.failed, overview.failures_allowed
        ));
        out::line(format!(
            "not serving: {} of {}",
            overview.not_serving,
            text::count(survey.stores.len(), "store")
        ));
        out::line(format!("driver: {}", overview.driver()));
        overview
            .gate
            .iter()
            .for_each(|gate| out::line(format!("gate: {gate}")));
        (1..=record.waves)
            .filter_map(|wave| waves::shortfall(record, wave))
            .for_each(out::line);
        record.policy().describe().iter().for_each(out::line);
        codec::check_writable(record).unwrap_or_else(|newer| out::warning(&newer.to_string()));
        out::line("");
        let row = |tally: &Tally| {
            let promoted = match survey.time_of(tally.stage) {
                Some(at) if tally.stage <= record.stage => format!("{at:.0}"),
                Some(at) => format!(
                    "due {at:.0}, in {}",
                    text::age(at.duration_since(snapshot.at))
                ),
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
            overview.stages.iter().map(row),
        );
        self.print_stores(survey);
        print_causes(&causes);
        out::line("");
        advice.print();
        Ok(())
    }

    fn print_stores(&self, survey: &Survey) {
        let needs_a_look = |store: &&Store| {
            let is_noted =
                store.fault.is_some() || store.until.is_some() || store.missing_config.is_some();
            self.all || store.state.is_trouble() || is_noted || store.is_down()
        };
        let mut stores: Vec<_> = survey.stores.iter().filter(needs_a_look).collect();
        if stores.is_empty() {
            return;
        }
        let shown = if self.all { stores.len() } else { STORES_SHOWN };
        stores.sort_by_key(|store| {
            (!self.all).then_some((!store.is_down(), store.state != State::Failing, store.state))
        });
        let row = |store: &&Store| {
            let [running, target] = [store.running, store.target].map(out::number);
            [
                store.name.to_string(),
                store.zone.to_string(),
                store.wave.to_string(),
                store.state.to_string(),
                running,
                target,
                store.remarks(),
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
            store
                .log
                .iter()
                .for_each(|line| out::line(format!("  {line}")));
        }
    }
}
