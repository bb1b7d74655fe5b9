//! Which logs a store has, and their lines made fit to read.

use std::cmp::Reverse;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};

use crate::fleet::{Pod, text};
use crate::port::{Inspector, LogRequest, PortError};

/// One container of one pod.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub pod: String,
    pub container: String,
    /// Whether a newer pod stands beside this one.
    pub old: bool,
}

/// The most telling first: the newest pod, and in it the container that fails.
pub fn sources(pods: &[&Pod]) -> Vec<Source> {
    let mut pods = pods.to_vec();
    let mut sources = Vec::new();
    pods.sort_by_key(|pod| Reverse((pod.is_live(), pod.meta.created, !pod.ready)));
    for (at, pod) in pods.into_iter().enumerate() {
        let failing = pod.fault().map(|(_, container)| &container.name);
        let mut names: Vec<_> = pod
            .containers
            .iter()
            .map(|container| &container.name)
            .collect();
        names.sort_by_key(|name| Some(*name) != failing);
        let source = |name: &String| Source {
            pod: pod.meta.name.clone(),
            container: name.clone(),
            old: at > 0,
        };
        sources.extend(names.into_iter().map(source));
    }
    sources
}

/// No line holds anything that could drive a terminal.
pub fn read(
    inspector: &dyn Inspector,
    request: &LogRequest,
) -> BoxStream<'static, Result<String, PortError>> {
    let lines = inspector.logs(request);
    lines.map_ok(|line| legible(&line)).boxed()
}

/// Drops colour codes, which many programs write, and spells out every other escape.
fn legible(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
            .strip_prefix('m')
        {
            Some(rest) => kept.push_str(rest),
            None => kept.extend(["\x1b[", part]),
        }
    }
    text::plain(&kept.replace('\t', "    ")).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn colours_are_dropped_and_other_escapes_are_spelt_out() {
        assert_eq!(
            super::legible("\x1b[1;31mno\x1b[m\t\x1b[2J\x1b]0;x\x07"),
            r"no    \u{1b}[2J\u{1b}]0;x\u{7}"
        );
    }
}
