//! The handover: how a rollout stands and how it got there, in Markdown.

use jiff::Timestamp;

use super::snapshot::Snapshot;
use crate::fleet::{ReleaseNumber, text};
use crate::port::Place;
use crate::rollout::analysis::{self, Group};
use crate::rollout::engine::{State, Store};
use crate::rollout::status::Status;

/// `next` is the command that the reader most likely needs.
pub fn markdown(place: &Place, snapshot: &Snapshot, status: &Status, next: &str) -> String {
    let record = &status.record;
    let name = literal(&record.name);
    let summary = status.summary();
    let mut lines = vec![
        format!("# Rollout {name}, release {}\n", record.release.number),
        format!("As of {}, {}.\n", time(snapshot.at), text::plain(&summary)),
        format!(
            "- Context {}, namespace {}",
            literal(&place.context),
            literal(&place.namespace)
        ),
        format!(
            "- Failed: {} of {} allowed",
            record.failed(),
            record.failures_allowed()
        ),
        format!(
            "- Not serving: {}",
            text::count(status.not_serving(), "store")
        ),
        format!("- Driver: {}", literal(driver(snapshot, status))),
    ];
    if let Some(brake) = &record.brake {
        lines.push(format!("- Brake: {}", literal(&brake.to_string())));
    }
    if let Some(gate) = status.gate() {
        lines.push(format!("- Gate: {}", literal(&gate.to_string())));
    }
    lines.extend([
        format!("- Next: {}", literal(next)),
        versions(status),
        stages(status),
        timeline(status),
        failures(&analysis::find_causes(status, &snapshot.fleet)),
        behind(status),
    ]);
    lines.join("\n") + "\n"
}

fn driver<'a>(snapshot: &'a Snapshot, status: &Status) -> &'a str {
    let lease = snapshot.driver(&status.record.name);
    match lease.and_then(|lease| lease.holder.as_deref()) {
        Some(holder) => holder,
        None if status.wants_driver() => "none, and work is waiting for one",
        None => "none",
    }
}

fn versions(status: &Status) -> String {
    let rows = status.record.releases().map(|release| {
        let images: Vec<_> = release
            .spec
            .components()
            .images()
            .into_iter()
            .map(|(_, image)| literal(image))
            .collect();
        let running = status
            .stores
            .iter()
            .filter(|store| store.running == Some(release.number))
            .count();
        [
            release.number.to_string(),
            images.join(", "),
            time(release.started),
            literal(&release.by),
            release.outcome.to_string(),
            running.to_string(),
        ]
    });
    section(
        "Versions",
        [
            "release",
            "images",
            "started",
            "by",
            "outcome",
            "stores running it",
        ],
        rows,
    )
}

fn stages(status: &Status) -> String {
    let rows = status.tallies().into_iter().map(|tally| {
        let promoted = match status.time_of(tally.stage) {
            Some(at) if tally.stage <= status.record.stage => time(at),
            Some(at) => format!("due {}", time(at)),
            None => "no".to_owned(),
        };
        [
            tally.stage.to_string(),
            promoted,
            tally.stores.to_string(),
            tally.updated.to_string(),
            tally.failing.to_string(),
        ]
    });
    section(
        "Stages",
        ["stage", "promoted", "stores", "updated", "failing"],
        rows,
    )
}

/// It goes back through the releases that this one superseded, or a hotfix would hide the incident that it is for.
fn timeline(status: &Status) -> String {
    let record = &status.record;
    let earlier = record.earlier.iter().rev();
    let superseded = earlier.take_while(|release| release.is_superseded());
    let first = superseded.last().unwrap_or(&record.release).number;
    let events = record.history.iter().filter(|event| event.release >= first);
    let rows = events.map(|event| {
        [
            time(event.at),
            literal(&event.by),
            literal(&event.clone().because(None).in_full()),
            literal(event.reason.as_deref().unwrap_or("")),
        ]
    });
    section("Timeline", ["time", "who", "what", "why"], rows)
}

fn failures(groups: &[Group]) -> String {
    let rows = groups.iter().map(|group| {
        let findings: Vec<_> = group
            .findings
            .iter()
            .map(|finding| literal(&finding.to_string()))
            .collect();
        [
            literal(&group.reason),
            group.stores.len().to_string(),
            findings.join("; "),
            literal(&group.stores.join(", ")),
        ]
    });
    section("Failures", ["reason", "stores", "in common", "names"], rows)
}

fn behind(status: &Status) -> String {
    let listed = |store: &&Store| store.is_behind() || store.state == State::Held;
    let rows = status.stores.iter().filter(listed).map(|store| {
        [
            literal(&store.name),
            literal(&store.zone),
            store.state.to_string(),
            number(store.running),
            number(store.target),
            store.since.map(time).unwrap_or_default(),
            literal(&store.remarks()),
        ]
    });
    section(
        "Stores behind or held",
        [
            "store", "zone", "state", "running", "target", "since", "reason",
        ],
        rows,
    )
}

fn section<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut lines = vec![format!("\n## {title}\n")];
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        lines.push("None.".to_owned());
    } else {
        lines.push(format!("| {} |", header.join(" | ")));
        lines.push(format!("|{}", "---|".repeat(N)));
    }
    for row in rows {
        let cells = row.map(|cell| in_cell(&cell));
        lines.push(format!("| {} |", cells.join(" | ")));
    }
    lines.join("\n")
}

fn number(release: Option<ReleaseNumber>) -> String {
    release.map_or_else(|| "-".to_owned(), |number| number.to_string())
}

/// A table is split into cells before its code spans are read. Parsers differ on a backslash before an escaped bar,
/// so a space parts the two.
fn in_cell(cell: &str) -> String {
    cell.replace("\\|", "\\ |").replace('|', "\\|")
}

fn time(at: Timestamp) -> String {
    format!("{at:.0}")
}

/// A code span, as backslashes would not stop a tracker from linking an address or paging an @name.
fn literal(words: &str) -> String {
    let words = text::plain(words);
    if words.is_empty() {
        return String::new();
    }
    let longest = words.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 { " " } else { "" };
    format!("{fence}{pad}{words}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_end_its_code_span_its_cell_or_its_line() {
        assert_eq!(literal("<b>@all</b>\n# x"), r"`<b>@all</b>\n# x`");
        assert_eq!(literal("`` [a](b) `"), "``` `` [a](b) ` ```");
        assert_eq!(in_cell(&literal(r"a|b\|c")), r"`a\|b\ \|c`");
    }
}
