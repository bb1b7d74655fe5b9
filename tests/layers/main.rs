//! Reads the imports of `src`, and holds its layers. A call of a method needs no import, so it is not seen.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod bad_trees;
mod modules;
mod resolve;
mod rules;

use std::fs;

use modules::Modules;
use resolve::Import;
use rules::Layers;

/// Each part of `src`, with the others that it may use.
const SRC: Layers = &[
    ("fleet", ""),
    ("input", ""),
    ("placement", "fleet"),
    ("port", "fleet"),
    ("rollout", "fleet placement"),
    ("config", "fleet input port rollout"),
    ("cluster", "fleet port"),
    ("sim", "fleet placement port rollout"),
    ("ops", "fleet input placement port rollout config"),
    ("demo", "fleet input rollout sim ops"),
    ("rehearsal", "fleet port rollout sim ops"),
    ("tui", "fleet input placement port rollout config ops"),
    (
        "cli",
        "fleet input placement port rollout config ops demo rehearsal tui",
    ),
    ("main", "port cluster sim demo cli"),
];

const ROLLOUT: Layers = &[
    ("spec", ""),
    ("record", "spec"),
    ("render", "spec"),
    ("health", "spec record render"),
    ("engine", "spec record render health"),
    ("adoption", "spec record render health engine"),
    ("intent", "spec record render health engine adoption"),
    ("status", "spec record render health engine adoption intent"),
    (
        "analysis",
        "spec record render health engine adoption intent status",
    ),
];

/// Cargo runs a test in the project's root.
fn read_src() -> (Modules, Vec<Import>) {
    let modules = modules::load(&|file| fs::read_to_string(file).ok());
    let imports = resolve::imports(&modules);
    assert!(!imports.is_empty(), "no import was found in src");
    (modules, imports)
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn src_has_no_import_cycle() {
    let (_, imports) = read_src();
    assert_none(&rules::cycles(&imports));
}

#[test]
fn src_keeps_its_layers() {
    let (modules, imports) = read_src();
    assert_none(&rules::breaches("src", SRC, &modules, &imports));
}

#[test]
fn rollout_keeps_its_layers() {
    let (modules, imports) = read_src();
    assert_none(&rules::breaches("src/rollout", ROLLOUT, &modules, &imports));
}
