//! What `start` and `apply` share: showing a proposal with its waves, committing it, and reporting on it.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::args::Output;
use super::consent::{Consent, on_terminal};
use super::globals::Globals;
use super::{advice, out};
use crate::fleet::{ReleaseNumber, text};
use crate::ops::{Proposal, Session};
use crate::rollout::intent::Effect;
use crate::rollout::record::Record;
use crate::rollout::spec::{Change, Stage, StoreId};

#[derive(Serialize)]
struct Report<'a> {
    name: &'a str,
    namespace: &'a str,
    release: ReleaseNumber,
    /// False for a dry run, for a change of policy, and for the same input again.
    created: bool,
    waves: Vec<Wave>,
    /// The settings that differ from the last release's.
    changes: &'a [Change],
    notes: &'a [String],
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Wave {
    wave: Stage,
    stores: Vec<StoreId>,
}

pub async fn commit(
    globals: &Globals,
    session: &Session,
    proposal: &Proposal,
    consent: &Consent,
    output: &Output,
) -> Result<()> {
    let name = &proposal.request.rollout;
    if !output.is_json() {
        out::effect(&proposal.effect);
        if let Some(next) = proposal.new_release() {
            print_waves(next);
        }
    } else if on_terminal() {
        for warning in &proposal.effect.warnings {
            out::aside(format!("warning: {warning}"));
        }
    }
    let committed = consent.commit(session, proposal).await?;
    let snapshot = session.view.snapshot();
    if output.is_json() {
        let is_stored = committed
            .as_ref()
            .is_some_and(|committed| committed.changed);
        let planned = proposal.next.as_ref().filter(|_| committed.is_none());
        let record = if let Some(planned) = planned {
            planned
        } else {
            &*snapshot.rollout(name)?.stored
        };
        return out::json(&report(
            record,
            &proposal.effect,
            is_stored && proposal.new_release().is_some(),
        ));
    }
    if committed.is_some() {
        advice::sum_up(globals, &snapshot, name);
    }
    Ok(())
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
        changes: &effect.changes,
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
