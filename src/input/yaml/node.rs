//! Looks into one value of a tree.

use std::collections::HashMap;
use std::iter;
use std::ops::Range;

use serde_json::Value;

use super::tree::{Kind, Tree};
use crate::input::error::Fault;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub tree: &'a Tree,
    pub offset: usize,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub key: Node<'a>,
    pub value: Node<'a>,
}

/// A key that one mapping sets twice, to different values.
pub struct Conflict<'a> {
    pub key: &'a str,
    pub first_line: usize,
    pub second_line: usize,
}

/// One step along a field path.
struct Step<'a, 'p> {
    node: Node<'a>,
    line: usize,
    rest: &'p str,
}

impl<'a> Node<'a> {
    /// The documents of a file.
    pub fn roots(tree: &'a Tree) -> impl Iterator<Item = Node<'a>> {
        Self::within(tree, 0..tree.len())
    }

    fn within(tree: &'a Tree, mut offsets: Range<usize>) -> impl Iterator<Item = Node<'a>> {
        iter::from_fn(move || {
            let offset = offsets.next()?;
            offsets.start = tree.header(offset).content.end;
            Some(Node { tree, offset })
        })
    }

    fn kind(self) -> Kind {
        self.tree.header(self.offset).kind
    }

    fn text(self) -> &'a str {
        self.tree.text(self.offset)
    }

    fn children(self, of_kind: Kind) -> impl Iterator<Item = Node<'a>> {
        let header = self.tree.header(self.offset);
        let offsets = if header.kind == of_kind {
            header.content
        } else {
            0..0
        };
        Self::within(self.tree, offsets)
    }

    pub fn line(self) -> usize {
        self.tree.header(self.offset).line
    }

    pub fn is_map(self) -> bool {
        self.kind() == Kind::Map
    }

    pub fn is_list(self) -> bool {
        self.kind() == Kind::List
    }

    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self.kind() {
            Kind::Text => Some(self.text()),
            _ => None,
        }
    }

    /// A number or a boolean, as JSON writes it.
    pub fn as_literal(self) -> Option<&'a str> {
        (self.kind() == Kind::Literal).then(|| self.text())
    }

    /// Each key of a mapping, with its line and its value. Of two with one key, the later wins.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, usize, Node<'a>)> {
        self.entries()
            .map(|entry| (entry.key.text(), entry.key.line(), entry.value))
    }

    pub fn items(self) -> impl Iterator<Item = Node<'a>> {
        self.children(Kind::List)
    }

    fn written_entries(self) -> impl Iterator<Item = Entry<'a>> {
        let mut children = self.children(Kind::Map);
        iter::from_fn(move || {
            let key = children.next()?;
            let value = children.next()?;
            Some(Entry { key, value })
        })
    }

    /// The entries with those that `<<` brings in. Of two with one key, the later wins. So as in kubectl, and
    /// unlike the YAML specification, a merge also overrides the keys written above it.
    fn entries(self) -> Box<dyn Iterator<Item = Entry<'a>> + 'a> {
        Box::new(self.written_entries().flat_map(Entry::expand))
    }

    pub fn get(self, key: &str) -> Option<Node<'a>> {
        Some(self.entry(key)?.value)
    }

    fn entry(self, key: &str) -> Option<Entry<'a>> {
        self.entries()
            .filter(|entry| entry.key.text() == key)
            .last()
    }

    pub fn to_json(self) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::Literal => self.text().parse().unwrap_or_default(),
            Kind::Text | Kind::Merge => self.text().into(),
            Kind::List => self.items().map(Node::to_json).collect(),
            Kind::Map => self
                .entries()
                .map(|entry| (entry.key.text(), entry.value.to_json()))
                .collect(),
        }
    }

    /// About as many bytes as it would take as JSON.
    pub fn size(self) -> usize {
        const PUNCTUATION: usize = 2;
        let content = match self.kind() {
            Kind::List | Kind::Map => self.children(self.kind()).map(Node::size).sum(),
            _ => self.text().len(),
        };
        PUNCTUATION + content
    }

    /// The line of a field path, or of its nearest ancestor that is present.
    pub fn line_of(self, path: &str) -> usize {
        let mut reached = Step {
            node: self,
            line: self.line(),
            rest: path,
        };
        while let Some(step) = reached.node.step(reached.rest) {
            reached = step;
        }
        reached.line
    }

    /// Goes to the child that `path` starts with.
    fn step<'p>(self, path: &'p str) -> Option<Step<'a, 'p>> {
        if let Some((name, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
            if let Ok(index) = name.parse()
                && let Some(node) = self.items().nth(index)
            {
                return Some(Step {
                    node,
                    line: node.line(),
                    rest,
                });
            }
            return Some(self.entry(name)?.step(rest));
        }
        let path = path.strip_prefix('.').unwrap_or(path);
        // A key may hold dots itself, so the longest that fits wins.
        self.entries()
            .filter_map(|entry| Some(entry.step(path.strip_prefix(entry.key.text())?)))
            .filter(|step| step.rest.is_empty() || step.rest.starts_with(['.', '[']))
            .max_by_key(|step| path.len() - step.rest.len())
    }

    /// The first conflict at any depth. What `<<` brings in is meant to be overridden, and is none.
    pub fn conflict(self) -> Option<Conflict<'a>> {
        let mut seen = HashMap::new();
        for entry in self.written_entries().filter(|entry| !entry.is_merge()) {
            if let Some(earlier) = seen.insert(entry.key.text(), entry)
                && earlier.value.to_json() != entry.value.to_json()
            {
                return Some(Conflict {
                    key: entry.key.text(),
                    first_line: earlier.key.line(),
                    second_line: entry.key.line(),
                });
            }
        }
        let values = self.entries().map(|entry| entry.value);
        self.items().chain(values).find_map(Node::conflict)
    }

    /// Refuses the keys that YAML allows and JSON does not, at any depth.
    pub(super) fn check_keys(self) -> Result<(), Fault> {
        for entry in self.written_entries() {
            entry.check_key()?;
            entry.value.check_keys()?;
        }
        self.items().try_for_each(Node::check_keys)
    }
}

impl<'a> Entry<'a> {
    fn is_merge(self) -> bool {
        self.key.kind() == Kind::Merge
    }

    /// The mappings that a `<<` names, the weakest first.
    fn merged_maps(self) -> Vec<Node<'a>> {
        if self.value.kind() != Kind::List {
            return vec![self.value];
        }
        let mut maps: Vec<_> = self.value.items().collect();
        maps.reverse();
        maps
    }

    fn expand(self) -> Box<dyn Iterator<Item = Entry<'a>> + 'a> {
        if self.is_merge() {
            Box::new(self.merged_maps().into_iter().flat_map(Node::entries))
        } else {
            Box::new(iter::once(self))
        }
    }

    fn step<'p>(self, rest: &'p str) -> Step<'a, 'p> {
        Step {
            node: self.value,
            line: self.key.line(),
            rest,
        }
    }

    fn check_key(self) -> Result<(), Fault> {
        let cause = match self.key.kind() {
            Kind::Null => "a key is empty or null",
            Kind::List | Kind::Map => "a list or a mapping cannot be a key",
            Kind::Merge if !self.merged_maps().into_iter().all(Node::is_map) => {
                "`<<` merges only a mapping, or a list of mappings"
            }
            Kind::Merge | Kind::Literal | Kind::Text => return Ok(()),
        };
        Err(Fault::new(self.key.line(), cause))
    }
}
