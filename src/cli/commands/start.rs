//! `rollwave start`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;
use serde::Serialize;

use crate::cli::args::{Named, Output};
use crate::cli::backend::Backend;
use crate::cli::consent::{Consent, on_terminal};
use crate::cli::exit::usage;
use crate::cli::select::read_list;
use crate::cli::shell::Shell;
use crate::cli::unattended::Unattended;
use crate::cli::{advice, out};
use crate::fleet::{Selector, text};
use crate::ops;
use crate::ops::files::Files;
use crate::ops::workload::Reference;
use crate::rollout::settings::{
    OFF, Overrides, Period, Share, Slots, Stages, Strategy, fleet_selector, label_key,
};
use crate::rollout::waves::NamedWave;
use crate::rollout::{self, Effect, Name, Origin, Record};

#[derive(Args)]
pub struct Start {
    #[command(flatten)]
    rollout: Named,
    /// The manifest, with a Deployment, a DaemonSet or a Pod; - reads standard input
    #[arg(short, long, visible_alias = "filename", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Which of the manifest's workloads
    #[arg(long, value_name = "NAME", requires = "file")]
    workload: Option<String>,
    /// Take the manifest and the store details of an earlier release
    #[arg(long, value_name = "N", conflicts_with = "file")]
    from_release: Option<u32>,
    /// Set an image. Alone, it changes the newest release that was not rolled back
    #[arg(long, value_name = "[CONTAINER=]IMAGE")]
    image: Vec<String>,
    /// Set a variable in every container
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// Store details, for ${store.data.COLUMN}
    #[arg(long, value_name = "CSV")]
    inventory: Option<PathBuf>,
    /// Take over a DaemonSet, or a Deployment with one pod a node, as release 0
    #[arg(long, value_name = "KIND/NAME")]
    adopt: Option<Reference>,
    /// Supersede an unfinished release
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    unattended: Unattended,
}

#[derive(Args)]
#[command(
    next_help_heading = "Settings, which later releases keep; `off` clears a selector, a label, the waves or a switch"
)]
struct Settings {
    /// The nodes that are stores [default: all]
    #[arg(long, value_name = "SELECTOR", value_parser = fleet_selector)]
    fleet: Option<Selector>,
    /// Make control-plane nodes stores too, such as the servers of k3s
    #[arg(long, value_name = "on|off", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    control_plane: Option<bool>,
    /// Cumulative numbers of stores [default: 1,10,100,all]
    #[arg(long, value_name = "LIST")]
    stages: Option<Stages>,
    /// Name a wave's stores: K=NODE,NODE or K=@FILE or K=zone:ZONE or K=label:SELECTOR or K=state:failing
    #[arg(long, value_name = "K=STORES")]
    wave: Vec<String>,
    /// Have every value of this node label appear in the waves as early as it can
    #[arg(long, value_name = "LABEL", value_parser = label_key)]
    cover: Vec<String>,
    /// The node label that names a zone [default: topology.kubernetes.io/zone]
    #[arg(long, value_name = "LABEL", value_parser = label_key)]
    zone_label: Option<String>,
    /// auto, surge or kill-first [default: auto]
    #[arg(long)]
    strategy: Option<Strategy>,
    /// How many stores may update at once [default: 50]
    #[arg(long, value_name = "N")]
    max_in_flight: Option<Slots>,
    /// More failures than this halt the release; a percentage is of the stores admitted [default: 2%]
    #[arg(long, value_name = "N|N%")]
    max_failed: Option<Share>,
    /// How long a store has to come up [default: 10m]
    #[arg(long, value_name = "DURATION")]
    deadline: Option<Period>,
    /// How long a store may be offline after its admission before it counts as failing [default: 5m]
    #[arg(long, value_name = "DURATION")]
    offline_grace: Option<Period>,
    /// Run beside another workload whose pods have the same labels
    #[arg(long, value_name = "on|off", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    alongside: Option<bool>,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("expected KEY=VALUE")
}

fn named_wave(flag: &String) -> Result<NamedWave> {
    let text = match flag.split_once("=@") {
        Some((wave, file)) => {
            let names: Vec<_> = read_list("--wave", &[format!("@{file}")])?
                .into_iter()
                .map(|listed| listed.name)
                .collect();
            format!("{wave}={}", names.join(","))
        }
        None => flag.clone(),
    };
    text.parse()
        .map_err(|cause| usage(format!("--wave {flag}: {cause}")))
}

#[derive(Serialize)]
struct Report<'a> {
    name: &'a str,
    namespace: &'a str,
    release: u32,
    /// False for a dry run, and for the same input again.
    created: bool,
    waves: Vec<Wave>,
    notes: &'a [String],
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Wave {
    wave: usize,
    stores: Vec<Name>,
}

impl Start {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        let Settings {
            fleet,
            stages,
            wave,
            cover,
            zone_label,
            strategy,
            max_in_flight,
            max_failed,
            deadline,
            offline_grace,
            alongside,
            control_plane,
        } = self.settings;
        let cover = Some(cover).filter(|cover| !cover.is_empty());
        let start = rollout::Start {
            at: self.unattended.at.clone(),
            origin: self.from_release.map_or(Origin::Latest, Origin::Release),
            images: self.image,
            env: self.env,
            overrides: Overrides {
                fleet,
                zone_label,
                stages,
                cover,
                strategy,
                max_in_flight,
                max_failed,
                deadline,
                offline_grace,
                alongside,
                control_plane,
                policy: self.unattended.into(),
            },
            defaults: shell.config.defaults(),
            waves: wave
                .iter()
                .filter(|flag| *flag != OFF)
                .map(named_wave)
                .collect::<Result<_>>()?,
            fresh_waves: wave.iter().any(|flag| flag == OFF),
            replace: self.replace,
            adopt: self.adopt.map(|Reference { kind, name }| (kind, name)),
            ..rollout::Start::default()
        };
        let files = Files {
            manifest: self.file,
            workload: self.workload,
            inventory: self.inventory,
        }
        .load()?;
        shell.default_namespace(files.namespace());
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let reason = self.consent.reason.clone();
        let proposal = ops::start::propose(&session, name, start, files, reason).await?;
        if !self.output.is_json() {
            out::effect(&proposal.effect);
            if let Some(next) = &proposal.next {
                print_waves(next);
            }
        } else if on_terminal() {
            for warning in &proposal.effect.warnings {
                out::aside(format!("warning: {warning}"));
            }
        }
        let committed = self.consent.commit(&session, &proposal).await?;
        let snapshot = session.view.snapshot();
        if self.output.is_json() {
            let planned = proposal.next.as_ref().filter(|_| committed.is_none());
            let record = if let Some(planned) = planned {
                planned
            } else {
                &*snapshot.rollout(name)?.stored
            };
            return out::json(&report(
                record,
                &proposal.effect,
                committed.is_some_and(|committed| committed.changed),
            ));
        }
        if committed.is_some() {
            advice::sum_up(&shell.globals, &snapshot, name);
        }
        Ok(())
    }
}

fn report<'a>(record: &'a Record, effect: &'a Effect, created: bool) -> Report<'a> {
    let members = |wave| {
        record
            .stores
            .iter()
            .filter(|entry| entry.wave == wave)
            .map(|entry| entry.name.clone())
            .collect()
    };
    let waves = (1..=record.waves)
        .map(|wave| Wave {
            wave,
            stores: members(wave),
        })
        .collect();
    Report {
        name: &record.name,
        namespace: &record.namespace,
        release: record.release.number,
        created,
        waves,
        notes: &effect.notes,
        warnings: &effect.warnings,
    }
}

fn print_waves(record: &Record) {
    let row = |wave: usize| {
        let members: Vec<_> = record
            .stores
            .iter()
            .filter(|entry| entry.wave == wave)
            .collect();
        let zones: BTreeSet<_> = members.iter().map(|entry| &entry.zone).collect();
        let names: Vec<_> = members.iter().map(|entry| &entry.name).collect();
        let total = record
            .stores
            .iter()
            .filter(|entry| entry.wave <= wave)
            .count();
        [
            wave.to_string(),
            members.len().to_string(),
            total.to_string(),
            zones.len().to_string(),
            if names.is_empty() {
                "(none yet)".to_owned()
            } else {
                text::some_of(&names, 3)
            },
        ]
    };
    out::line("");
    out::table(
        ["WAVE", "ADDS", "TOTAL", "ZONES", "STORES"],
        (1..=record.waves).map(row),
    );
    out::line("");
}
