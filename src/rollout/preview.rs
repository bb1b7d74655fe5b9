//! How the current release fits each store, and what it changes there.

use super::fit::Fitter;
use super::record::{Method, Record};
use super::release::{Release, Unfit};
use super::site::Sites;
use crate::fleet::write::DeploymentBody;
use crate::fleet::{Fleet, Node, Template, text};
use crate::placement::preview::{Preview, Verdict};

/// Judges every node, so that those outside the fleet say why they are. Each store counts as one replica.
pub fn of(record: &Record, fleet: &Fleet) -> Preview {
    let (release, sites, fitter) = (
        &record.release,
        Sites::new(record, fleet),
        Fitter::new(fleet, &record.namespace),
    );
    let mut preview = Preview::default();
    for node in fleet.nodes.iter() {
        let site = sites.of(record, &node.name);
        let (fit, member) = (
            fitter.judge(release, node, &site),
            release.covers(node, &record.namespace),
        );
        let mut verdict = Verdict::new(node, release.settings.zone_label.as_deref(), &fit.reasons);
        let outside = match (
            release.leaves_out_as_control_plane(node),
            release.settings.fleet.matches(&node.labels),
        ) {
            (true, _) => Some(
                "a control-plane node is no store, unless `start` is given --control-plane"
                    .to_owned(),
            ),
            (_, false) => Some(format!(
                "it is outside the fleet {}",
                release.settings.fleet
            )),
            _ => None,
        };
        if let Some(reason) = outside {
            verdict.refuse("fleet", reason);
        } else if let Some(reason) = fit.unfit.clone() {
            verdict.refuse("release", reason);
        }
        let up_to_date = site
            .stamp
            .is_some_and(|stamp| stamp.release == release.number);
        let gets_new_pod = || {
            let [old, new] = templates(record, node, site.stamp.map(|stamp| stamp.release));
            old != new
        };
        let victims = if member && !up_to_date {
            fitter.victims(release, node, &site, &fit)
        } else {
            Vec::new()
        };
        if !victims.is_empty() && gets_new_pod() {
            verdict.preempts = victims;
        }
        let restarts = || site.serving().is_some() && !up_to_date && gets_new_pod();
        verdict.gap = fit.kill_first.filter(|_| verdict.fits && restarts());
        preview.pending += usize::from(member && !verdict.fits);
        if member && preview.unchecked.is_empty() {
            preview.unchecked = fitter.unchecked(release, node);
            preview.priority_doubt = fitter.priority_doubt(release, node);
        }
        preview.nodes.push(verdict);
    }
    preview
        .nodes
        .sort_by(|a, b| text::natural(&a.name, &b.name));
    preview
}

pub struct Renderer<'a> {
    record: &'a Record,
    sites: Sites<'a>,
    fitter: Fitter<'a>,
}

impl<'a> Renderer<'a> {
    pub fn new(record: &'a Record, fleet: &'a Fleet) -> Self {
        Self {
            record,
            sites: Sites::new(record, fleet),
            fitter: Fitter::new(fleet, &record.namespace),
        }
    }

    /// The Deployment that a release would give a store now.
    pub fn render(&self, release: &Release, node: &Node) -> Result<DeploymentBody, Unfit> {
        let record = self.record;
        let order = record
            .position(&node.name)
            .and_then(|at| record.stores[at].order.as_ref());
        let given = order
            .filter(|order| order.aim == Some(release.number))
            .map(|order| order.method);
        let method = given.unwrap_or_else(|| {
            self.fitter
                .judge(release, node, &self.sites.of(record, &node.name))
                .method()
        });
        release.render(&record.name, &record.namespace, node, method)
    }
}

/// How a store's pod template differs between the release `from` and the current one, as the lines of a diff.
pub fn change(record: &Record, node: &Node, from: Option<u32>) -> Vec<String> {
    let [old, new] = templates(record, node, from)
        .map(|template| template.as_ref().map(text::yaml).unwrap_or_default());
    text::diff(&old, &new)
}

pub(super) fn templates(record: &Record, node: &Node, from: Option<u32>) -> [Option<Template>; 2] {
    let render = |release: &Release| {
        release
            .render(&record.name, &record.namespace, node, Method::Surge)
            .ok()
    };
    [
        from.and_then(|number| record.find_release(number)),
        Some(&record.release),
    ]
    .map(|release| Some(render(release?)?.spec.template))
}
