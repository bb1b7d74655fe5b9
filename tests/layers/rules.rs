//! What the imports may not do.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::modules::Modules;
use crate::resolve::Import;

/// Each part of a folder, with the others that it may use, separated by spaces.
pub type Layers = &'static [(&'static str, &'static str)];

/// For each file or folder, the siblings that it uses, each with one import that shows it.
type Graph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, &'a Import>>;

/// Describes cycles among the entries of any one folder, until each entry that is in a cycle has been named.
pub fn cycles(imports: &[Import]) -> Vec<String> {
    let mut graph = Graph::new();
    for import in imports {
        let (from, to) = siblings(&import.from, &import.to);
        graph.entry(from).or_default().entry(to).or_insert(import);
    }
    let mut named = BTreeSet::new();
    let mut faults = Vec::new();
    for start in graph.keys() {
        if named.contains(start) {
            continue;
        }
        let Some(cycle) = shortest_cycle(&graph, start) else {
            continue;
        };
        let mut fault = format!("a cycle: {}", cycle.join(" -> "));
        for step in cycle.windows(2) {
            fault += &format!("\n    {}", graph[step[0]][step[1]]);
        }
        faults.push(fault);
        named.extend(cycle);
    }
    faults
}

/// The two entries of one folder that are, or hold, these two files.
fn siblings<'a>(one: &'a str, other: &'a str) -> (&'a str, &'a str) {
    let pairs = one.split('/').zip(other.split('/'));
    let mut shared = 0;
    for (mine, theirs) in pairs {
        if mine != theirs {
            return (&one[..shared + mine.len()], &other[..shared + theirs.len()]);
        }
        shared += mine.len() + 1;
    }
    unreachable!("{one} imports itself");
}

fn shortest_cycle<'a>(graph: &Graph<'a>, start: &'a str) -> Option<Vec<&'a str>> {
    let mut seen = BTreeSet::new();
    let mut routes = VecDeque::from([vec![start]]);
    while let Some(route) = routes.pop_front() {
        let Some(onward) = graph.get(route.last()?) else {
            continue;
        };
        for next in onward.keys() {
            let longer = [route.as_slice(), &[*next]].concat();
            if *next == start {
                return Some(longer);
            }
            if seen.insert(*next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

/// Describes each import between the parts of `folder` that its layers forbid, and each part that they leave out.
pub fn breaches(
    folder: &str,
    layers: Layers,
    modules: &Modules,
    imports: &[Import],
) -> Vec<String> {
    let allowed: BTreeMap<&str, &str> = layers.iter().copied().collect();
    let files = modules.values().map(|module| module.file.as_str());
    let parts: BTreeSet<&str> = files.filter_map(|file| part_of(folder, file)).collect();
    let mut faults = Vec::new();
    for part in &parts {
        // A mod.rs declares the layers. It may use none, and none can need it.
        if !allowed.contains_key(part) && *part != "mod" {
            faults.push(format!("{folder}/{part} is in no layer"));
        }
    }
    for layer in allowed.keys().filter(|layer| !parts.contains(*layer)) {
        faults.push(format!("the layer {folder}/{layer} does not exist"));
    }
    for import in imports {
        let from = part_of(folder, &import.from);
        let to = part_of(folder, &import.to);
        let (Some(from), Some(to)) = (from, to) else {
            continue;
        };
        let mut usable = allowed.get(from).unwrap_or(&"").split(' ');
        if from != to && !usable.any(|layer| layer == to) {
            faults.push(format!("{from} may not use {to}: {import}"));
        }
    }
    faults
}

/// The module directly in `folder` that a file belongs to.
fn part_of<'a>(folder: &str, file: &'a str) -> Option<&'a str> {
    let inside = file.strip_prefix(folder)?.strip_prefix('/')?;
    inside.split(['/', '.']).next()
}
