//! Decides whether a command printed what a page shows.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A page puts this line in place of any number of lines.
const LEFT_OUT: &str = "...";

/// What differs from one run to the next, and what stands for it.
const MASKS: [(&str, &str); 6] = [
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "TIME"),
    (r"\(\w+ ago\)", "(AGE)"),
    (r"Kubernetes v[\d.]+", "Kubernetes VERSION"),
    // A kubelet reports one failed pull by both names in turn.
    (r"ErrImagePull|ImagePullBackOff", "PULL-ERROR"),
    // A driver may first see a store after one crash or after several.
    (r"restarted after exit code 1|CrashLoopBackOff", "CRASH"),
    // A column is as wide as its widest cell, which may be a masked one.
    (r"(\S)  +", "$1  "),
];

static PATTERNS: LazyLock<[(Regex, &str); MASKS.len()]> =
    LazyLock::new(|| MASKS.map(|(pattern, mask)| (Regex::new(pattern).unwrap(), mask)));

/// With no terminal, a command that waits logs such a line when the machine is slow.
static PROGRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\d+/\d+ stage \d+, \d+ failing, waiting for ").unwrap());

pub fn is_as_shown(printed: &str, shown: &[String]) -> bool {
    let printed: Vec<_> = printed
        .trim_end()
        .lines()
        .filter(|line| !PROGRESS.is_match(line))
        .map(masked)
        .collect();
    let shown: Vec<_> = shown.join("\n").trim_end().lines().map(masked).collect();
    lines_match(&printed, &shown)
}

fn masked(line: &str) -> String {
    let mut line = line.trim_end().to_owned();
    for (pattern, mask) in PATTERNS.iter() {
        line = pattern.replace_all(&line, *mask).into_owned();
    }
    line
}

fn lines_match(printed: &[String], shown: &[String]) -> bool {
    let Some((first, rest)) = shown.split_first() else {
        return printed.is_empty();
    };
    if first == LEFT_OUT {
        return (0..=printed.len()).any(|skipped| lines_match(&printed[skipped..], rest));
    }
    printed.first() == Some(first) && lines_match(&printed[1..], rest)
}

#[test]
fn output_may_differ_from_the_page_only_in_what_is_masked_or_left_out() {
    let shown = ["halted (3s ago)", "...", "failed: 1"].map(str::to_owned);
    assert!(is_as_shown("halted (2m ago)\nfailed: 1\n", &shown));
    assert!(is_as_shown("halted (3s ago)\na\nb\nfailed: 1\n", &shown));
    assert!(!is_as_shown("halted (3s ago)\nfailed: 2\n", &shown));
    assert!(!is_as_shown("halted (3s ago)\nfailed: 1\nmore\n", &shown));
    assert!(!is_as_shown("more\nhalted (3s ago)\nfailed: 1\n", &shown));
    assert!(!is_as_shown("", &shown));
}
