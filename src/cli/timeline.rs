//! A rehearsal's report, for people.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::out;
use crate::fleet::text;
use crate::rehearsal::{BlindSpot, Outages, Plot, Report, StageReport};
use crate::rollout::spec::StoreId;

const NAMES_SHOWN: usize = 4;
const REASONS_SHOWN: usize = 8;

pub fn print(plot: &Plot, report: &Report) {
    let zone = plot.record.policy().shared_time_zone().ok().flatten();
    let clock = Clock(zone.unwrap_or(TimeZone::UTC));
    out::line(format!(
        "Rehearsal of release {} of {} on a copy of {}. Nothing was written. Times are {}.",
        report.release,
        report.name,
        text::count(report.stores, "store"),
        clock.0.iana_name().unwrap_or("UTC"),
    ));
    print_mishaps(plot);
    out::line("");
    let rows = report.stages.iter().map(|stage| row(stage, report, &clock));
    out::table(["STAGE", "STORES", "BEGINS", "SETTLES", "NOTE"], rows);
    out::line("");
    print_outcome(report, &clock);
    if let Some(spot) = &report.blind_spot {
        out::line("");
        print_blind_spot(spot);
    }
    out::line("");
    out::line("Assumed:");
    for assumption in &report.assumed {
        out::line(format!("  {assumption}"));
    }
}

struct Clock(TimeZone);

impl Clock {
    fn show(&self, time: Timestamp) -> String {
        time.to_zoned(self.0.clone())
            .strftime("%a %-d %b %H:%M")
            .to_string()
    }
}

fn print_mishaps(plot: &Plot) {
    let mishaps = &plot.mishaps;
    if !mishaps.failing.is_empty() {
        let when = mishaps
            .after
            .map_or("at once".to_owned(), |after| format!("after {after}"));
        out::line(format!(
            "The release crashes {when} on {}.",
            stores(&mishaps.failing)
        ));
    }
    if !mishaps.offline.is_empty() {
        out::line(format!(
            "The links are cut to {}.",
            stores(&mishaps.offline)
        ));
    }
}

fn row(stage: &StageReport, report: &Report, clock: &Clock) -> [String; 5] {
    let show = |time: Option<Timestamp>| time.map_or("never".to_owned(), |time| clock.show(time));
    let mut notes = Vec::new();
    if stage
        .settles
        .is_some_and(|settles| settles <= report.begins)
    {
        notes.push("done already".to_owned());
    }
    let promoted = stage.promoted.map(|time| clock.show(time));
    match promoted {
        Some(time) if stage.needs_approval => {
            notes.push(format!("a person must approve, from {time}"))
        }
        None if stage.needs_approval => notes.push("a person must approve".to_owned()),
        Some(time) if time != show(stage.begins) => notes.push(format!("promoted {time}")),
        _ => {}
    }
    if let Some(halt) = report
        .halt
        .as_ref()
        .filter(|halt| halt.stage == stage.stage)
    {
        notes.push(format!("HALTS {}", clock.show(halt.at)));
    }
    [
        stage.stage.to_string(),
        stage.stores.to_string(),
        show(stage.begins),
        show(stage.settles),
        notes.join("; "),
    ]
}

fn print_outcome(report: &Report, clock: &Clock) {
    out::line(format!(
        "It ends {} on {}, after {}. It is given to {} of {}.",
        report.end,
        clock.show(report.ends),
        length(report.ends.duration_since(report.begins).as_secs()),
        report.given,
        text::count(report.stores, "store"),
    ));
    if let Some(gate) = &report.waits_for {
        out::line(format!("It waits for good: {gate}."));
    }
    if let Some(halt) = &report.halt {
        out::line(format!("It halts at stage {}: {}", halt.stage, halt.reason));
    }
    if let Some(first) = report.first_failure {
        out::line(format!(
            "It fails from {} on, in {}.",
            clock.show(first),
            stores(&report.failed)
        ));
        if report.outages.stores.is_empty() {
            out::line("No store stops serving for that.");
        }
    }
    print_outages("Not serving after a failure", &report.outages);
    print_outages("With a gap as they update", &report.gaps);

    if !report.never.is_empty() {
        out::line("");
        out::line("Never given it:");
    }
    for group in report.never.iter().take(REASONS_SHOWN) {
        out::line(format!("  {}: {}", stores(&group.stores), group.reason));
    }
    let rest: usize = report
        .never
        .iter()
        .skip(REASONS_SHOWN)
        .map(|group| group.stores.len())
        .sum();
    if rest > 0 {
        out::line(format!(
            "  {rest} more for other reasons, which -o json lists"
        ));
    }
}

fn print_outages(title: &str, outages: &Outages) {
    if outages.stores.is_empty() {
        return;
    }
    let mut line = format!("{title}: {}", stores(&outages.stores));
    if outages.total_seconds > 0 {
        let (longest, total) = (
            length(outages.longest_seconds),
            length(outages.total_seconds),
        );
        line += &format!(", for up to {longest} each and {total} in all");
    }
    out::line(line + ".");
    if !outages.lasting.is_empty() {
        out::warning(&format!(
            "down until a person acts: {}",
            stores(&outages.lasting)
        ));
    }
}

fn print_blind_spot(spot: &BlindSpot) {
    let cover = spot.cover.as_ref().map(|cover| {
        format!(
            "; `--cover {}` would find it at stage {}",
            cover.key, cover.stage
        )
    });
    out::line(format!(
        "Worst blind spot: a fault on {} would first show at stage {}, in {}{}.",
        spot.shared,
        spot.stage,
        text::count(spot.stores, "store"),
        cover.unwrap_or_default(),
    ));
    let end = if spot.halts {
        "before it halts"
    } else {
        "which is within the budget, so nothing halts"
    };
    out::line(format!(
        "Played with that fault, the release fails in {}, {end}.",
        text::count(spot.failed, "store")
    ));
}

/// Such as `12 stores (store-1, store-2 and 10 more)`.
fn stores(names: &[StoreId]) -> String {
    format!(
        "{} ({})",
        text::count(names.len(), "store"),
        text::some_of(names, NAMES_SHOWN)
    )
}

/// In its two largest units, such as `3d 4h` or `2m 10s`.
fn length(seconds: i64) -> String {
    let whole = SignedDuration::from_secs(seconds);
    match (whole.as_hours(), whole.as_mins() % 60) {
        (0, 0) => format!("{seconds}s"),
        (0, minutes) => format!("{minutes}m {}s", seconds % 60),
        (hours @ ..24, minutes) => format!("{hours}h {minutes}m"),
        (hours, _) => format!("{}d {}h", hours / 24, hours % 24),
    }
}
