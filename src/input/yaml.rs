//! Builds a tree for each document from the YAML parser's events. JSON goes the same way, to get its lines.
//!
//! No message here quotes the text: the document that failed to parse may be a Secret.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::granit_parser::{
    self, ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag,
};

use super::error::Fault;
use super::scalar;
use super::tree::{Content, Entry, Node};

/// The deepest CRD schemas nest about 40 levels.
const MAX_DEPTH: usize = 100;
/// How much the aliases of one file may add to it.
const MAX_ALIAS_BYTES: usize = 32 << 20;
/// What a value counts for towards that, besides its text.
const VALUE_BYTES: usize = 32;
const TAB: &str = "a tab is not allowed here; indent with spaces";

/// Every document in `text`, empty ones included.
pub(super) fn parse(text: &str) -> Result<Vec<Node>, Fault> {
    let mut documents = Vec::new();
    let mut lines_above = 0;
    for part in json_values(text).unwrap_or_else(|| vec![text]) {
        let options = granit_parser::options! { emit_comments: false };
        let events = Parser::new_from_str_with_options(part, options);
        let mut builder = Builder {
            events,
            lines_above,
            anchors: HashMap::new(),
            alias_bytes: 0,
        };
        builder
            .documents(&mut documents)
            .map_err(|fault| add_hint(fault, text))?;
        lines_above += part.matches('\n').count();
    }
    Ok(documents)
}

/// kubectl also reads JSON objects that follow one another, as `jq` prints them, which is not YAML.
fn json_values(text: &str) -> Option<Vec<&str>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(value) = stream.next() {
        value.ok()?;
        parts.push(text.get(start..stream.byte_offset())?);
        start = stream.byte_offset();
    }
    Some(parts)
}

/// Names what a template or a paste left on the faulty line, which the parser sees only as bad syntax.
fn add_hint(mut fault: Fault, text: &str) -> Fault {
    if fault.cause == TAB {
        // After a bare value the parser blames the line where that value began.
        let mut below = text.lines().skip(fault.line.saturating_sub(1));
        fault.line += below.position(|line| line.contains('\t')).unwrap_or(0);
    }
    let line = text
        .lines()
        .nth(fault.line.saturating_sub(1))
        .unwrap_or_default();
    if line.starts_with("```") {
        fault.cause = "this is a Markdown fence; remove it".to_owned();
    } else if line.contains("{{") {
        fault
            .cause
            .push_str("; if this is a template, render it first, as with `helm template`");
    } else if text
        .lines()
        .take(fault.line)
        .any(|line| line.trim_start().starts_with("//"))
    {
        fault
            .cause
            .push_str("; note that `//` starts no comment in JSON or YAML");
    } else if let Some(above) = text
        .lines()
        .take(fault.line)
        .position(|line| line.contains('\u{a0}'))
    {
        fault.cause.push_str(&format!(
            "; line {} holds a no-break space, which YAML takes for text",
            above + 1
        ));
    }
    fault
}

/// A value's size once its aliases are expanded.
#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    depth: usize,
}

impl Extent {
    fn add(&mut self, child: Extent) {
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    lines_above: usize,
    anchors: HashMap<usize, (Node, Extent)>,
    alias_bytes: usize,
}

impl<'a> Builder<'a> {
    fn documents(&mut self, documents: &mut Vec<Node>) -> Result<(), Fault> {
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(()),
                (Event::StreamStart | Event::DocumentStart(..) | Event::DocumentEnd, _) => {}
                (event, line) => documents.push(self.value(event, line, 0)?.0),
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, usize), Fault> {
        match self.events.next() {
            Some(Ok((event, span))) => Ok((event, self.lines_above + span.start.line())),
            Some(Err(error)) => Err(Fault::new(
                self.lines_above + error.marker().line(),
                explain(&error),
            )),
            None => Ok((Event::StreamEnd, self.lines_above + 1)),
        }
    }

    /// The value that starts with `event`.
    fn value(
        &mut self,
        event: Event<'a>,
        line: usize,
        depth: usize,
    ) -> Result<(Node, Extent), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::new(line, too_deep()));
        }
        let mut extent = Extent {
            bytes: VALUE_BYTES,
            depth: 0,
        };
        let (content, anchor) = match event {
            Event::Alias(anchor) => return self.alias(anchor, line, depth),
            Event::Scalar(text, style, anchor, tag) => {
                extent.bytes += text.len();
                let value = scalar(&text, style, tag.as_deref())
                    .map_err(|cause| Fault::new(line, cause))?;
                (Content::Scalar(value), anchor)
            }
            Event::SequenceStart(_, anchor, _) => (self.list(depth + 1, &mut extent)?, anchor),
            Event::MappingStart(_, anchor, _) => (self.map(depth + 1, &mut extent)?, anchor),
            _ => return Err(Fault::new(line, "a value is missing here")),
        };
        let node = Node::new(line, content);
        // The parser numbers anchors from 1.
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        Ok((node, extent))
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<(Node, Extent), Fault> {
        let Some((node, extent)) = self.anchors.get(&anchor).cloned() else {
            return Err(Fault::new(
                line,
                "this alias stands inside the value that it names",
            ));
        };
        self.alias_bytes += extent.bytes;
        if self.alias_bytes > MAX_ALIAS_BYTES {
            return Err(Fault::new(
                line,
                format!(
                    "aliases expand beyond the limit of {} MiB",
                    MAX_ALIAS_BYTES >> 20
                ),
            ));
        }
        if depth + extent.depth > MAX_DEPTH {
            return Err(Fault::new(line, too_deep()));
        }
        Ok((Node { line, ..node }, extent))
    }

    fn list(&mut self, depth: usize, extent: &mut Extent) -> Result<Content, Fault> {
        let mut items = Vec::new();
        loop {
            let (event, line) = self.next()?;
            if matches!(event, Event::SequenceEnd) {
                return Ok(Content::List(items));
            }
            let (item, size) = self.value(event, line, depth)?;
            extent.add(size);
            items.push(item);
        }
    }

    fn map(&mut self, depth: usize, extent: &mut Extent) -> Result<Content, Fault> {
        let mut entries = Vec::new();
        loop {
            let (event, line) = self.next()?;
            let is_merge = match &event {
                Event::MappingEnd => return Ok(Content::Map(entries)),
                Event::Scalar(text, ScalarStyle::Plain, ..) => text == "<<",
                _ => false,
            };
            let (key, size) = self.value(event, line, depth)?;
            extent.add(size);
            let key = key_text(&key)?;
            let (event, value_line) = self.next()?;
            let (value, size) = self.value(event, value_line, depth)?;
            extent.add(size);
            if is_merge {
                merge(&mut entries, &value, line)?;
            } else {
                entries.push(Entry {
                    key,
                    line,
                    value,
                    merged: false,
                });
            }
        }
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, &'static str> {
    let typed = match tag.map(Tag::core_suffix) {
        Some(Some("int" | "float" | "bool" | "null")) => true,
        Some(_) => false,
        None => style == ScalarStyle::Plain,
    };
    if typed {
        scalar::resolve(text).ok_or("this number is not finite; quote it if it is text")
    } else {
        Ok(text.into())
    }
}

fn key_text(key: &Node) -> Result<String, Fault> {
    match &*key.content {
        Content::Scalar(Value::String(text)) => Ok(text.clone()),
        Content::Scalar(Value::Null) => Err(Fault::new(key.line, "a key is empty or null")),
        Content::Scalar(value) => Ok(value.to_string()),
        _ => Err(Fault::new(key.line, "a list or a mapping cannot be a key")),
    }
}

/// As in kubectl, and unlike the YAML specification, a merge also overrides the keys written above it.
fn merge(entries: &mut Vec<Entry>, value: &Node, line: usize) -> Result<(), Fault> {
    let maps = if let Content::List(items) = &*value.content {
        items.as_slice()
    } else {
        std::slice::from_ref(value)
    };
    for map in maps.iter().rev() {
        if !map.is_map() {
            return Err(Fault::new(
                line,
                "`<<` merges only a mapping, or a list of mappings",
            ));
        }
        entries.extend(map.entries().iter().map(|entry| Entry {
            merged: true,
            ..entry.clone()
        }));
    }
    Ok(())
}

fn too_deep() -> String {
    format!("nests deeper than the limit of {MAX_DEPTH} levels")
}

fn explain(error: &ScanError) -> String {
    use ErrorKind::*;
    let cause = match error.kind() {
        RecursionLimitExceeded => return too_deep(),
        TabNotAllowed
        | TabInBlockIndentation
        | TabInIndentation
        | TabInPlainScalar
        | TabAtBlockScalarStart => TAB,
        ExpectedBlockMappingKey
        | ExpectedBlockSequenceEntry
        | InvalidIndentation
        | BlockSequenceEntryNotAllowed => {
            "this does not line up with the lines above; check the indentation"
        }
        MappingValueNotAllowed | InvalidColonPlacement => {
            "a `:` is out of place; check the indentation, and quote any value that holds `: `"
        }
        SimpleKeyExpected | InvalidSimpleKey => {
            "expected `key: value`, with a space after the colon"
        }
        UnclosedQuotedScalar | DocumentIndicatorInQuotedScalar | InvalidQuotedScalarIndent => {
            "a quote is not closed"
        }
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => {
            "text follows a closing quote; a quote or a comma may be missing here or above"
        }
        UnknownQuotedScalarEscape => {
            "unknown `\\` escape; double the backslash, or use single quotes"
        }
        UnknownAnchor => {
            "this alias has no anchor above it in its document; quote a value that starts with `*`"
        }
        UnexpectedCharacter { .. } => "a value cannot start with this character; put it in quotes",
        ExpectedFlowMappingSeparator => "expected `,` or `}`",
        ExpectedFlowSequenceSeparator => "expected `,` or `]`",
        _ => return format!("not valid YAML or JSON: {}", error.info()),
    };
    cause.to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Value {
        parse(text).unwrap()[0].to_json()
    }

    fn error(text: &str) -> String {
        parse(text).unwrap_err().in_file("f").to_string()
    }

    #[test]
    fn quotes_and_tags_keep_text_as_text() {
        let value = read("a: 0640\nb: '0640'\nc: !!str no\nd: |\n  7\ne:\n80: on\nf: !!int '3'\n");
        assert_eq!(
            value,
            json!({"a": 416, "b": "0640", "c": "no", "d": "7\n", "e": null, "80": true, "f": 3})
        );
    }

    #[test]
    fn merges_take_precedence_as_in_kubectl() {
        let value = read(
            "a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc: {<<: [*a, *b], q: 3}\nd: {p: 4, <<: *a}\n",
        );
        assert_eq!(value["c"], json!({"p": 1, "q": 3, "r": 2}));
        assert_eq!(value["d"], json!({"p": 1, "q": 1}));
    }

    #[test]
    fn a_flow_list_may_close_at_the_indent_of_its_key() {
        assert_eq!(
            read("a:\n  b: [\n    \"-e\",\n  ]\n"),
            json!({"a": {"b": ["-e"]}})
        );
    }

    #[test]
    fn json_objects_in_a_row_keep_their_lines() {
        let documents = parse("{\n\t\"a\":\"\\ud83d\\ude00\\/\"\n}\n{\"b\":\n1}\n").unwrap();
        assert_eq!(documents[0].to_json(), json!({"a": "😀/"}));
        assert_eq!(documents[1].line, 4);
    }

    #[test]
    fn a_syntax_error_has_its_line_and_a_plain_cause() {
        for (text, start) in [
            ("a:\n\tb: 1\n", "f:2: a tab is not allowed here"),
            ("a:\n    b: 1\n  c: 2\n", "f:3: this does not line up"),
            ("a: 1\nb: c: d\n", "f:2: a `:` is out of place"),
            ("a: 1\nb: \"open\n", "f:2: a quote is not closed"),
            ("a: &a [*a]\n", "f:1: this alias stands inside"),
            (
                "a: 1\nb: {{ .Values.b }}\n",
                "f:2: a list or a mapping cannot be a key; if this is a template",
            ),
        ] {
            assert!(error(text).starts_with(start), "{text:?}: {}", error(text));
        }
    }

    #[test]
    fn what_a_paste_left_behind_is_named() {
        assert_eq!(
            error("```yaml\na: 1\n```\n"),
            "f:1: this is a Markdown fence; remove it"
        );
        assert!(error("a:\u{a0}1\nb: 2\n").contains("line 1 holds a no-break space"));
        assert!(error("{\n// by: me\n\"a\": 1}").contains("`//` starts no comment"));
    }

    #[test]
    fn an_error_never_quotes_a_secret() {
        for value in [
            "*hunter2",
            "@hunter2",
            "\"hunter2",
            "hunter2: x",
            "[hunter2",
            "\"\\hunter2\"",
            "!hunter2!x y",
        ] {
            let error = error(&format!("kind: Secret\nstringData:\n  password: {value}\n"));
            assert!(!error.contains("unter") && !error.contains('@'), "{error}");
        }
    }

    #[test]
    fn nesting_and_alias_expansion_stop_at_their_limits() {
        let nested = |depth: usize| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(&nested(MAX_DEPTH)).is_ok());
        assert!(error(&nested(MAX_DEPTH + 1)).contains("limit of 100 levels"));
        assert!(error(&nested(100_000)).contains("limit of 100 levels"));

        let chain = |copies: usize, links: usize| {
            let link = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n},").repeat(copies));
            format!("- &a0 x\n{}", (0..links).map(link).collect::<String>())
        };
        assert!(error(&chain(1, 200)).contains("limit of 100 levels"));
        assert!(error(&chain(10, 10)).contains("aliases expand beyond the limit of 32 MiB"));
    }
}
