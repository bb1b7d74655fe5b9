//! Which logs a store has, and their lines made fit to read.

use std::cmp::Reverse;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};

use crate::fleet::pod::{ContainerState, ContainerStatus};
use crate::fleet::{ClusterId, Pod, labels, text};
use crate::port::{Inspector, LogRequest, PortError};
use std::sync::Arc;

/// One container of one pod.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub cluster: Option<Arc<ClusterId>>,
    pub namespace: String,
    /// In a stack, what its pod belongs to, such as `Job/migrate`.
    pub component: Option<String>,
    pub pod: String,
    pub container: String,
    /// Whether a newer pod stands beside this one.
    pub old: bool,
}

/// The most telling first: in a stack the component that fails, then the newest pod, and in it the container that fails.
pub fn sources(pods: &[&Pod]) -> Vec<Source> {
    let mut pods = pods.to_vec();
    let mut sources = Vec::new();
    pods.sort_by_key(|pod| Reverse((pod.is_live(), pod.meta.created, !pod.ready)));
    let is_old = |pod: &Pod| {
        let newest = pods.iter().find(|other| component(other) == component(pod));
        newest.is_some_and(|newest| {
            newest.meta.uid != pod.meta.uid
                && (component(pod).is_none() || pod.ended || template(newest) != template(pod))
        })
    };
    let in_trouble: Vec<_> = pods
        .iter()
        .filter(|pod| !is_old(pod) && is_in_trouble(pod))
        .map(|pod| component(pod))
        .collect();
    let mut in_order = pods.clone();
    in_order.sort_by_key(|pod| !in_trouble.contains(&component(pod)));
    for pod in in_order {
        let failing = pod
            .fault()
            .map(|(_, container)| container)
            .or_else(|| failed_container(pod))
            .map(|container| &container.name);
        let mut names: Vec<_> = pod
            .containers
            .iter()
            .map(|container| &container.name)
            .collect();
        names.sort_by_key(|name| Some(*name) != failing);
        let source = |name: &String| Source {
            cluster: pod.meta.cluster.clone(),
            namespace: pod.meta.namespace.clone(),
            component: pod.component(),
            pod: pod.meta.name.clone(),
            container: name.clone(),
            old: is_old(pod),
        };
        sources.extend(names.into_iter().map(source));
    }
    sources
}

fn component(pod: &Pod) -> Option<&str> {
    pod.meta.labels.get(labels::COMPONENT)
}

fn template(pod: &Pod) -> Option<&str> {
    pod.meta.labels.get(labels::TEMPLATE)
}

fn failed_container(pod: &Pod) -> Option<&ContainerStatus> {
    let has_failed =
        |it: &&ContainerStatus| matches!(it.state, ContainerState::Exited(exit) if exit.code != 0);
    pod.containers.iter().find(has_failed)
}

fn is_in_trouble(pod: &Pod) -> bool {
    failed_container(pod).is_some() || (pod.is_live() && !pod.ready)
}

impl Source {
    /// `name` is `KIND/NAME`, or only the name.
    pub fn is_of(&self, name: &str) -> bool {
        let own = self.component.as_deref().unwrap_or_default();
        own.eq_ignore_ascii_case(name) || own.split_once('/').is_some_and(|(_, own)| own == name)
    }

    pub fn request(&self) -> LogRequest {
        LogRequest {
            cluster: self.cluster.clone(),
            namespace: self.namespace.clone(),
            pod: self.pod.clone(),
            container: self.container.clone(),
            ..LogRequest::default()
        }
    }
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
