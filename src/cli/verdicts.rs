//! Prints where a pod can land, and why not.

use std::collections::BTreeMap;

use super::out;
use crate::fleet::text;
use crate::placement::preview::{Preview, Verdict};

const NODES_SHOWN: usize = 5;
const CAUSES_SHOWN: usize = 20;

/// What a preview has judged, and against what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Judged {
    Pod,
    StackOnNodes,
    /// They are groups of nodes, or clusters.
    StackOnStores,
}

pub fn print(preview: &Preview, judged: Judged, all: bool) {
    let (what, place) = match judged {
        Judged::Pod => ("pod", "node"),
        Judged::StackOnNodes => ("stack", "node"),
        Judged::StackOnStores => ("stack", "store"),
    };
    let fitting = preview.nodes.iter().filter(|verdict| verdict.fits).count();
    out::line(format!(
        "The {what} fits {fitting} of {}; {} would find no node.",
        text::count(preview.nodes.len(), place),
        preview.pending
    ));
    let mut by_cause: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for verdict in &preview.nodes {
        for cause in causes_of(verdict, all) {
            by_cause.entry(cause).or_default().push(&verdict.name);
        }
    }
    let mut causes: Vec<_> = by_cause.into_iter().collect();
    causes.sort_by_key(|(_, nodes)| std::cmp::Reverse(nodes.len()));
    let most_causes = if all { usize::MAX } else { CAUSES_SHOWN };
    let most_nodes = if all { usize::MAX } else { NODES_SHOWN };
    for (cause, nodes) in causes.iter().take(most_causes) {
        out::line(format!("  {cause}"));
        out::line(format!(
            "    {}: {}",
            text::count(nodes.len(), place),
            text::some_of(nodes, most_nodes)
        ));
    }
    if causes.len() > most_causes {
        out::line(format!(
            "  and {} more reasons; --all lists them",
            causes.len() - most_causes
        ));
    }
    for (is_warning, words) in preview.findings() {
        if is_warning {
            out::warning(&words)
        } else {
            out::line(format!("  {words}"))
        }
    }
    for what in &preview.unchecked {
        out::line(format!("Unchecked: {what}"));
    }
}

fn causes_of(verdict: &Verdict, all: bool) -> Vec<String> {
    let mut causes = verdict.reasons.clone();
    if let Some(why) = &verdict.gap {
        causes.push(format!("fits, with a gap: {why}"));
    }
    if all {
        causes.extend(verdict.preempts.iter().map(|pod| format!("preempts {pod}")));
    }
    if let Some(likelihood) = verdict.likelihood {
        causes.push(format!("fits, and by its soft rules is {likelihood}"));
    }
    causes
}
