//! Runs serde-saphyr with kubectl's rules. JSON goes the same way, to get its lines.

use std::{panic, thread};

use serde::de::IgnoredAny;
use serde_saphyr::options::{DuplicateKeyPolicy, MergeKeyPolicy, Options};

use super::explain::{MAX_ALIAS_BYTES, MAX_DEPTH, add_hint, explain};
use super::node::Node;
use super::spelling::respell;
use super::tree::Tree;
use crate::input::error::Fault;

/// How many values the aliases of one file may repeat, at 32 bytes for each.
const MAX_ALIAS_VALUES: usize = MAX_ALIAS_BYTES / 32;
/// The reader recurses. Unoptimised, it overflows a worker thread's stack before it reaches [`MAX_DEPTH`].
const STACK_BYTES: usize = 16 << 20;

/// The documents in `text`, but for the empty ones.
pub fn parse(text: &str) -> Result<Tree, Fault> {
    thread::scope(|scope| {
        let reader = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || parse_all(text))
            .map_err(|error| Fault::new(1, format!("cannot be read: {error}")))?;
        reader
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

fn parse_all(text: &str) -> Result<Tree, Fault> {
    let mut documents = Tree::default();
    let mut lines_above = 0;
    for part in json_values(text).unwrap_or_else(|| vec![text]) {
        let mut tree = parse_part(part).map_err(|mut fault| {
            fault.line += lines_above;
            add_hint(fault, text)
        })?;
        tree.move_down(lines_above);
        documents.append(tree);
        lines_above += part.matches('\n').count();
    }
    Ok(documents)
}

fn parse_part(text: &str) -> Result<Tree, Fault> {
    let tree =
        serde_saphyr::from_str_multiple_with_options::<Tree, Tree>(&respell(text), options(text))
            .map_err(|error| explain(&error))?;
    Node::roots(&tree).try_for_each(Node::check_keys)?;
    Ok(tree)
}

fn options(text: &str) -> Options {
    serde_saphyr::options! {
        legacy_octal_numbers: true,
        // kubectl has rules of its own for both of these, which `Node` applies.
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        merge_keys: MergeKeyPolicy::AsOrdinary,
        emit_comments: false,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! {
            // A list or a mapping is two events. This count starts again with each document.
            max_total_replayed_events: 2 * MAX_ALIAS_VALUES,
        },
        // The limit on a file's size bounds all that is not limited here.
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_total_scalar_bytes: text.len() + MAX_ALIAS_BYTES,
            max_nodes: text.len() + MAX_ALIAS_VALUES,
            max_events: usize::MAX,
            max_documents: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            max_merge_keys: usize::MAX,
            max_recorded_anchor_events: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// kubectl also reads JSON objects that follow one another, as `jq` prints them, which is not YAML.
fn json_values(text: &str) -> Option<Vec<&str>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut parts = Vec::new();
    let mut start = 0;
    while let Some(value) = stream.next() {
        value.ok()?;
        parts.push(text.get(start..stream.byte_offset())?);
        start = stream.byte_offset();
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(text: &str) -> Value {
        Node::roots(&parse(text).unwrap()).next().unwrap().to_json()
    }

    fn error(text: &str) -> String {
        parse(text).unwrap_err().in_file("f").to_string()
    }

    fn read_words(words: &str) -> Value {
        read(&format!("- {}", words.replace(' ', "\n- ")))
    }

    #[test]
    fn numbers_and_booleans_are_those_of_yaml_1_1() {
        assert_eq!(
            read_words("0640 0o17 0x1F 0X1F -0b11 1_000 1__0.5 09 2.0 1e3 .5 0 yes Off N ~"),
            json!([
                416, 15, 31, 31, -3, 1000, 10.5, 9, 2, 1000, 0.5, 0, true, false, false, null
            ])
        );
    }

    #[test]
    fn what_only_resembles_a_number_or_a_keyword_stays_text() {
        let words = "1.2.3 12:30 2024-01-02 100m 1Gi -inf nan 0x . 5e10234 1é oN yES nULL";
        assert_eq!(read_words(words), words.split(' ').collect::<Value>());
    }

    #[test]
    fn a_quoted_merge_key_is_an_ordinary_one() {
        assert_eq!(read("'<<': {a: 1}"), json!({"<<": {"a": 1}}));
    }

    #[test]
    fn quotes_and_tags_keep_text_as_text() {
        let value = read(
            "a: 0640\nb: '0640'\nc: !!str no\nd: |\n  7\ne:\n80: on\nf: !!int '3'\ng: !!timestamp 2024-01-02\n",
        );
        assert_eq!(
            value,
            json!({"a": 416, "b": "0640", "c": "no", "d": "7\n", "e": null, "80": true, "f": 3, "g": "2024-01-02"})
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
        let tree = parse("{\n\t\"a\":\"\\ud83d\\ude00\\/\"\n}\n{\"b\":\n1}\n").unwrap();
        let documents: Vec<_> = Node::roots(&tree).collect();
        assert_eq!(documents[0].to_json(), json!({"a": "😀/"}));
        assert_eq!(documents[1].line(), 4);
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

        let too_large = "aliases expand beyond the limit of 32 MiB";
        let large = format!("- &a {}\n- [{}]\n", "x".repeat(10_000), "*a,".repeat(2000));
        assert!(parse(&large).is_ok());
        assert!(error(&format!("{large}---\n{large}")).contains(too_large));
        let long = format!("x{}", "y".repeat(1000));
        assert!(error(&chain(10, 10).replace('x', &long)).contains(too_large));
    }
}
