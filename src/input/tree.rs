//! A parsed document that remembers its lines.

use std::sync::Arc;

use serde_json::Value;

/// A value and its line. Clones share their content, so an alias costs nothing until it is expanded.
#[derive(Debug, Clone)]
pub(super) struct Node {
    pub line: usize,
    pub content: Arc<Content>,
}

#[derive(Debug)]
pub(super) enum Content {
    Scalar(Value),
    List(Vec<Node>),
    /// In the order written. Of two entries with one key, the later wins.
    Map(Vec<Entry>),
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub key: String,
    pub line: usize,
    pub value: Node,
    /// Brought in by `<<`, and so meant to be overridden.
    pub merged: bool,
}

impl Node {
    pub fn new(line: usize, content: Content) -> Node {
        Node {
            line,
            content: Arc::new(content),
        }
    }

    pub fn entries(&self) -> &[Entry] {
        if let Content::Map(entries) = &*self.content {
            entries
        } else {
            &[]
        }
    }

    pub fn items(&self) -> &[Node] {
        if let Content::List(items) = &*self.content {
            items
        } else {
            &[]
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(*self.content, Content::Map(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(*self.content, Content::Scalar(Value::Null))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Content::Scalar(value) = &*self.content {
            value.as_str()
        } else {
            None
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()
            .iter()
            .rfind(|entry| entry.key == key)
            .map(|entry| &entry.value)
    }

    pub fn to_json(&self) -> Value {
        match &*self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Node::to_json).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|entry| (entry.key.clone(), entry.value.to_json()))
                .collect(),
        }
    }

    /// The line of a field path, or of its nearest ancestor that is present.
    pub fn line_of(&self, mut path: &str) -> usize {
        let (mut node, mut line) = (self, self.line);
        while let Some(step) = node.step(path) {
            (node, line, path) = step;
        }
        line
    }

    /// The child that `path` starts with, its line, and the rest of the path.
    fn step<'p>(&self, path: &'p str) -> Option<(&Node, usize, &'p str)> {
        if let Some((name, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
            if let Some(item) = name
                .parse()
                .ok()
                .and_then(|index: usize| self.items().get(index))
            {
                return Some((item, item.line, rest));
            }
            let entry = self.entries().iter().rfind(|entry| entry.key == name)?;
            return Some((&entry.value, entry.line, rest));
        }
        // A key may hold dots itself, so the longest that fits wins.
        let path = path.strip_prefix('.').unwrap_or(path);
        let fits = self
            .entries()
            .iter()
            .filter_map(|entry| Some((entry, path.strip_prefix(entry.key.as_str())?)));
        let (entry, rest) = fits
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .max_by_key(|(entry, _)| entry.key.len())?;
        Some((&entry.value, entry.line, rest))
    }

    /// The first key that one mapping sets twice, to different values: the earlier entry and the later.
    pub fn conflict(&self) -> Option<(&Entry, &Entry)> {
        let mut seen = std::collections::HashMap::new();
        let here = self
            .entries()
            .iter()
            .filter(|entry| !entry.merged)
            .find_map(|entry| {
                let earlier = seen.insert(&entry.key, entry)?;
                (earlier.value.to_json() != entry.value.to_json()).then_some((earlier, entry))
            });
        let mut children = self
            .items()
            .iter()
            .chain(self.entries().iter().map(|entry| &entry.value));
        here.or_else(|| children.find_map(Node::conflict))
    }
}
