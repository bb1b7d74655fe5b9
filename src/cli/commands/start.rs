//! `rollwave start`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::args::{Named, Output};
use crate::cli::backend::Backend;
use crate::cli::consent::{Consent, on_terminal};
use crate::cli::exit::usage;
use crate::cli::select::read_list;
use crate::cli::settings_flags::{POLICY_HEADING, SETTINGS_HEADING, SettingsFlags};
use crate::cli::shell::Shell;
use crate::cli::{advice, out};
use crate::fleet::{ReleaseNumber, text};
use crate::ops;
use crate::ops::files::Files;
use crate::ops::workload::Reference;
use crate::rollout::intent;
use crate::rollout::intent::{Effect, Origin};
use crate::rollout::record::Record;
use crate::rollout::spec::{NamedWave, OFF, Stage, StoreId};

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
    from_release: Option<ReleaseNumber>,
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
    settings: SettingsFlags,
    /// Name a wave's stores: K=NODE,NODE or K=@FILE or K=zone:ZONE or K=label:SELECTOR or K=data:COLUMN=VALUE
    /// or K=state:failing
    #[arg(long, value_name = "K=STORES", help_heading = SETTINGS_HEADING)]
    wave: Vec<String>,
    /// Promote the first stage at this time: 02:00, 2027-03-01T02:00, or one with an offset. Not kept
    #[arg(long, value_name = "TIME", help_heading = POLICY_HEADING)]
    at: Option<String>,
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
    release: ReleaseNumber,
    /// False for a dry run, and for the same input again.
    created: bool,
    waves: Vec<Wave>,
    notes: &'a [String],
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Wave {
    wave: Stage,
    stores: Vec<StoreId>,
}

impl Start {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        let start = intent::Start {
            at: self.at,
            origin: self.from_release.map_or(Origin::Latest, Origin::Release),
            images: self.image,
            env: self.env,
            settings: self.settings.0,
            defaults: shell.config.defaults(),
            waves: self
                .wave
                .iter()
                .filter(|flag| *flag != OFF)
                .map(named_wave)
                .collect::<Result<_>>()?,
            fresh_waves: self.wave.iter().any(|flag| flag == OFF),
            replace: self.replace,
            adopt: self.adopt.map(|Reference { kind, name }| (kind, name)),
            ..intent::Start::default()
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
    let members = |wave| record.stores.names(|entry| entry.wave == wave);
    let waves = record
        .stages()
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
    let row = |wave: Stage| {
        let members: Vec<_> = record
            .stores
            .iter()
            .filter(|entry| entry.wave == wave)
            .collect();
        let zones: BTreeSet<_> = members.iter().map(|entry| &entry.zone).collect();
        let names: Vec<_> = members.iter().map(|entry| &entry.name).collect();
        let total = record.stores_up_to(wave);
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
        record.stages().map(row),
    );
    out::line("");
}
