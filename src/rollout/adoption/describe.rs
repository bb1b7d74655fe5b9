//! What an adoption will do to the user's objects, as diffs.

use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, text};
use crate::rollout::engine::handover;
use crate::rollout::record::Record;
use crate::rollout::spec::Stage;

/// A diff shows this many of the terms that a ReplicaSet gets.
const TERMS_SHOWN: usize = 2;

/// Each change that the first wave makes. Later waves make more of the same.
pub fn first_changes(live: &PlainWorkload, record: &Record, fleet: &Fleet) -> Vec<String> {
    let Some(adoption) = &record.adoption else {
        return Vec::new();
    };
    let mut taken = Vec::new();
    let mut kept = Vec::new();
    for entry in record
        .stores
        .iter()
        .filter(|entry| entry.admission.is_some())
    {
        if entry.wave == Stage::FIRST {
            taken.push(&*entry.name);
        } else {
            kept.push(&*entry.name);
        }
    }
    match adoption.pod_owner(fleet) {
        Some(set) if set.kind == Kind::ReplicaSet => of_a_deployment(live, set, &kept),
        _ => {
            let narrowed = handover::narrow_daemon_set(live, adoption, &taken, record);
            titled_diff(live, &narrowed, "once wave 1 has changed hands")
        }
    }
}

fn of_a_deployment(live: &PlainWorkload, set: &PlainWorkload, kept: &[&str]) -> Vec<String> {
    let mut paused = live.clone();
    paused.set_paused(true);
    paused.set_replicas(kept.len());
    let mut lines = titled_diff(
        live,
        &paused,
        "once wave 1 has changed hands, and its pods there are deleted",
    );

    let shown = kept.get(..TERMS_SHOWN).unwrap_or(kept);
    let narrowed = handover::narrow_replica_set(set, live, Some(shown));
    let when = format!(
        "with such a term for each of the {} left",
        text::count(kept.len(), "store")
    );
    lines.extend(titled_diff(set, &narrowed, &when));
    lines
}

fn titled_diff(before: &PlainWorkload, after: &PlainWorkload, when: &str) -> Vec<String> {
    let mut lines = vec![format!("  {} {when}:", before.title())];
    lines.extend(before.diff(after));
    lines
}
