//! What must hold for any input to the parsers that are rollwave's own. The fuzzer calls this, and so does a test, with
//! each file in `tests/fuzz/seeds`.

use std::fmt::{Debug, Display};
use std::io::Write as _;
use std::str::FromStr;

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;

use crate::fleet::quantity::{self, Quantity};
use crate::fleet::{Blob, Change, Fleet, Labels, Meta, Node, Selector};
use crate::rollout::engine::{self, Evidence};
use crate::rollout::record::{Record, format};
use crate::rollout::spec::calendar::{self, Calendar, Freeze, Window};
use crate::rollout::spec::placeholder::{self, Piece};
use crate::rollout::spec::{names, promql};
use crate::rollout::status::Status;
use crate::rollout::status::next_step::NextStep;

/// The first line names the parser. Returns whether that accepted the rest.
pub fn try_input(input: &str) -> bool {
    let (parser, text) = input.split_once('\n').unwrap_or_default();
    let accepted = match parser {
        "placeholder" => try_placeholders(text),
        "selector" => try_selector(text),
        "window" => read_and_print(text).map(|window| try_calendar(&[window], &[])),
        "freeze" => read_and_print(text).map(|freeze| try_calendar(&[], &[freeze])),
        "quantity" => try_quantity(text),
        "query" => try_query(text),
        "record" => try_record(text),
        _ => None,
    };
    accepted.is_some()
}

fn now() -> Timestamp {
    "2027-03-28T00:30:00Z".parse().unwrap()
}

/// Settings are stored as they print, so whatever is read must read back as itself.
fn read_and_print<T: FromStr<Err = String> + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse().as_ref(), Ok(&value));
    Some(value)
}

fn try_placeholders(text: &str) -> Option<()> {
    let pieces = placeholder::pieces(text);
    let holes = pieces
        .iter()
        .filter(|piece| matches!(piece, Piece::Hole { .. }))
        .count();
    for is_expanded in [false, true] {
        // A value that looks like a placeholder is not filled in its turn.
        let filled = placeholder::fill(text, is_expanded, &|_| Some("${store.name}"));
        assert!(filled.matches("${store.name}").count() >= holes);
        assert!(holes > 0 || filled == text);
    }
    (holes > 0).then_some(())
}

fn try_selector(text: &str) -> Option<()> {
    let selector: Selector = read_and_print(text)?;
    let stored = serde_json::to_string(&selector).unwrap();
    assert_eq!(serde_json::from_str::<Selector>(&stored).unwrap(), selector);
    let labels: Labels = [("tier", "gold"), ("floors", "2")].into_iter().collect();
    assert!(selector.matches(&labels) || !selector.is_empty());
    Some(())
}

fn try_calendar(windows: &[Window], freezes: &[Freeze]) {
    let zone = &calendar::time_zone("Europe/Berlin").unwrap();
    let calendar = Calendar {
        windows,
        freezes,
        zone,
    };
    if !calendar.is_open(now())
        && let Some(opening) = calendar.next_opening(now())
    {
        assert!(opening > now() && calendar.is_open(opening));
    }
}

fn try_quantity(text: &str) -> Option<()> {
    let amount: Quantity = text.parse().ok()?;
    // Rounding is upwards, so no request ever counts as nothing.
    let is_positive = amount > Quantity::default();
    assert_eq!(amount.millis() > 0, is_positive);
    assert_eq!(amount.units() > 0, is_positive);
    for resource in ["cpu", "memory"] {
        assert!(!quantity::describe(resource, amount.units()).is_empty());
    }
    Some(())
}

fn try_query(query: &str) -> Option<()> {
    for (metric, _) in promql::metrics(query) {
        assert!(query.contains(metric));
    }
    promql::validate(query).ok()
}

/// The lines are the head, the stores' entries, and then the chunks, which the head names as `@0`, `@1` and so on.
fn try_record(text: &str) -> Option<()> {
    let mut lines = text.lines();
    let mut head = lines.next()?.to_owned();
    let entries = lines.next()?;
    let mut fleet = Fleet::default();
    for (number, json) in lines.enumerate() {
        let bytes = gzip(json);
        let name = format!("rollwave.pos.1.{}", names::digest(&bytes, 16));
        head = head.replace(&format!("\"@{number}\""), &format!("\"{name}\""));
        fleet.records.apply(Change::Put(blob(name, "", &bytes)));
    }
    let head = blob(names::head("pos"), &head, &gzip(entries));
    let record = format::decode(&head, &fleet.records, None).ok()?;

    for entry in &record.stores {
        fleet.nodes.apply(Change::Put(Node {
            name: entry.name.to_string(),
            ready: true,
            ..Node::default()
        }));
    }
    let status = Status::of(&record, &fleet, now());
    assert!(!status.summary().is_empty() && !NextStep::find(&status, false).why.is_empty());
    assert_eq!(status.tallies().len(), record.last_stage.0);
    if let Some(next) = engine::step(&record, &fleet, &Evidence::default(), now()).next {
        assert_reads_back(next, &mut fleet);
    }
    assert_reads_back(record, &mut fleet);
    Some(())
}

fn assert_reads_back(mut record: Record, fleet: &mut Fleet) {
    if format::check_writable(&record).is_err() {
        return;
    }
    let encoded = format::encode(&record, now()).unwrap();
    for chunk in encoded.chunks {
        fleet.records.apply(Change::Put(chunk));
    }
    let read = format::decode(&encoded.head, &fleet.records, None).unwrap();
    record.storage = read.storage.clone();
    assert_eq!(read, record);
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::none());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn blob(name: String, text: &str, bytes: &[u8]) -> Blob {
    Blob {
        meta: Meta {
            name,
            ..Meta::default()
        },
        text: text.into(),
        bytes: bytes.into(),
    }
}

/// What the fuzzer has found is kept there too. An input that must be refused has `bad-` before its name.
#[test]
fn each_seed_of_the_fuzzer_is_read_or_refused() {
    let files: Vec<_> = std::fs::read_dir("tests/fuzz/seeds")
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert!(files.len() >= 7);
    for file in files {
        let is_good = !file.file_name().to_string_lossy().starts_with("bad-");
        let input = std::fs::read_to_string(file.path()).unwrap();
        assert_eq!(try_input(&input), is_good, "{file:?}");
    }
}
