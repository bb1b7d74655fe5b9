//! Creating the pods that pull a release's images.

use super::stack;
use crate::fleet::{Fleet, Write};
use crate::rollout::engine::fit::Fitter;
use crate::rollout::health::{Index, Judged};
use crate::rollout::record::{Entry, Pull, Record};
use crate::rollout::render;
use crate::rollout::spec::{Site, Spec, names};
use jiff::Timestamp;

pub fn create_if_missing(
    record: &Record,
    entry: &Entry,
    pull: &Pull,
    judged: &Judged,
    index: &Index,
    now: Timestamp,
) -> Vec<Write> {
    if !pull.is_running() {
        return Vec::new();
    }
    if record.is_stack() {
        return stack::pull(record, pull, &judged.observed, index, now).unwrap_or_default();
    }
    let name = pull.pod_name(&record.name, &entry.name);
    if index.pull_pod(&name).is_some() {
        return Vec::new();
    }
    let both = record
        .find_release(pull.release)
        .zip(judged.observed.site.as_ref());
    Vec::from_iter(
        both.and_then(|(release, site)| create(record, &release.spec, site, name, index.fleet)),
    )
}

/// A pod like those that the current release will need, if it needs any, for the API server to check.
pub fn sample_pull_pod(record: &Record, fleet: &Fleet) -> Option<Write> {
    let spec = &record.release.spec;
    let index = Index::new(record, fleet);
    let fitter = Fitter::new(fleet);
    let needs_one = |site: &Site| {
        let observed = index.observe(site.store());
        let fit = fitter.fit(spec, site, &observed);
        fit.needs_a_pull(record.policy().pre_pull, &observed)
    };
    let site = record
        .stores
        .iter()
        .filter_map(|entry| index.sites.of(&entry.name))
        .find(needs_one)?;
    let name = names::deployment(&record.name, &format!("{}-pull", site.store()));
    create(record, spec, &site, name, fleet)
}

fn create(record: &Record, spec: &Spec, site: &Site, name: String, fleet: &Fleet) -> Option<Write> {
    let deadline = record.settings().deadline;
    let body = render::pull_pod(&record.name, spec, site, name, deadline, fleet).ok()?;
    Some(Write::Pod(Box::new(body)))
}
