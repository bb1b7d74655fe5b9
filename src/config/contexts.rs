//! Settings by kubeconfig context, named outright or by a pattern with `*`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::console::Warning;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Contexts(BTreeMap<String, Rules>);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table such as [contexts.\"prod-*\"]"
)]
struct Rules {
    read_only: Option<bool>,
    #[serde(alias = "colour")]
    color: Option<Warning>,
}

impl Contexts {
    /// Between equally close patterns that disagree, read-only wins.
    pub fn is_read_only(&self, context: &str) -> bool {
        let said = self
            .matching(context)
            .filter_map(|(closeness, rules)| Some((closeness, rules.read_only?)));
        said.max().is_some_and(|(_, read_only)| read_only)
    }

    pub fn warning(&self, context: &str) -> Warning {
        let said = self
            .matching(context)
            .filter_map(|(closeness, rules)| Some((closeness, rules.color?)));
        said.max().map_or(Warning::None, |(_, warning)| warning)
    }

    fn matching(&self, context: &str) -> impl Iterator<Item = (usize, &Rules)> {
        self.0
            .iter()
            .filter(|(pattern, _)| fits(pattern, context))
            .map(|(pattern, rules)| (closeness(pattern), rules))
    }
}

/// A name is closer than any pattern, and a pattern is the closer the more it spells out.
fn closeness(pattern: &str) -> usize {
    if pattern.contains('*') {
        pattern.split('*').map(str::len).sum()
    } else {
        usize::MAX
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name
        .strip_prefix(head)
        .and_then(|name| name.strip_suffix(tail));
    let Some(mut unmatched) = between else {
        return false;
    };
    for part in middle.split('*') {
        let Some((_, after)) = unmatched.split_once(part) else {
            return false;
        };
        unmatched = after;
    }
    true
}
