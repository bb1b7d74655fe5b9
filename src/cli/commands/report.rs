//! `rollwave report`

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::overview::Overview;
use crate::cli::shell::Shell;
use crate::cli::{advice, out};
use crate::fleet::text;
use crate::rollout::analysis;
use crate::rollout::analysis::Group;
use crate::rollout::engine::{State, Store};
use crate::rollout::status::Status;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    rollout: Named,
}

impl Report {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.view.ready().await?;
        let status = &snapshot.rollout(name)?.status;
        let record = &status.record;
        let place = session.place();
        out::line(format!(
            "# Rollout {}, release {}",
            literal(name),
            record.release.number
        ));
        out::line("");
        out::line(format!(
            "As of {}, {}.",
            time(snapshot.at),
            status.summary()
        ));
        out::line("");
        out::line(format!(
            "- Context {}, namespace {}",
            literal(&place.context),
            literal(&place.namespace)
        ));
        out::line(format!(
            "- Failed: {} of {} allowed",
            record.failed(),
            record.failures_allowed()
        ));
        out::line(format!(
            "- Not serving: {}",
            text::count(status.not_serving(), "store")
        ));
        out::line(format!(
            "- Driver: {}",
            literal(Overview::new(status, snapshot.driver(name)).driver())
        ));
        if let Some(brake) = &record.brake {
            out::line(format!("- Brake: {}", literal(&brake.to_string())));
        }
        if let Some(gate) = status.gate() {
            out::line(format!("- Gate: {}", literal(&gate.to_string())));
        }
        let advice = advice::advise(&shell.globals, &snapshot, status);
        out::line(format!("- Next: {}", literal(&advice.command)));
        versions(status);
        stages(status);
        timeline(status);
        failures(&analysis::find_causes(status, &snapshot.fleet));
        behind(status);
        Ok(())
    }
}

fn versions(status: &Status) {
    let rows = status.record.releases().map(|release| {
        let images: Vec<_> = release
            .spec
            .workload()
            .template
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
    );
}

fn stages(status: &Status) {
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
    );
}

fn timeline(status: &Status) {
    let events = status
        .record
        .history
        .iter()
        .filter(|event| event.release == status.record.release.number);
    let rows = events.map(|event| {
        [
            time(event.at),
            literal(&event.by),
            literal(&event.text),
            literal(event.reason.as_deref().unwrap_or("")),
        ]
    });
    section("Timeline", ["time", "who", "what", "why"], rows);
}

fn failures(groups: &[Group]) {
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
    section("Failures", ["reason", "stores", "in common", "names"], rows);
}

fn behind(status: &Status) {
    let listed = |store: &&Store| store.is_behind() || store.state == State::Held;
    let rows = status.stores.iter().filter(listed).map(|store| {
        [
            literal(&store.name),
            literal(&store.zone),
            store.state.to_string(),
            out::number(store.running),
            out::number(store.target),
            store.since.map(time).unwrap_or_default(),
            literal(store.reason.as_deref().unwrap_or("")),
        ]
    });
    section(
        "Stores behind or held",
        [
            "store", "zone", "state", "running", "target", "since", "reason",
        ],
        rows,
    );
}

fn section<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) {
    out::lines(&format!("\n## {title}\n\n"));
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return out::line("None.");
    }
    out::line(format!("| {} |", header.join(" | ")));
    out::line(format!("|{}", "---|".repeat(N)));
    for row in rows {
        let cells = row.map(|cell| in_cell(&cell));
        out::line(format!("| {} |", cells.join(" | ")));
    }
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
