//! What a release asks of a site, and so which sites are its stores.

use std::sync::Arc;

use super::details::Unfit;
use super::memo::NeedsKey;
use super::release::Spec;
use super::site::Site;
use crate::fleet::template::FieldError;
use crate::fleet::{Needs, Node, node};
use crate::placement;

impl Spec {
    /// What each of this store's pod templates asks of its node, in the order of `Components::templates`.
    pub fn needs(&self, site: &Site) -> Result<Arc<[Needs]>, Unfit> {
        self.check_details(site)?;
        self.needs_as_far_as_known(site).map_err(Unfit::Invalid)
    }

    /// Whether a site is one of this release's stores.
    pub fn covers(&self, site: &Site) -> bool {
        !self.leaves_out_as_control_plane(site) && self.selects(site)
    }

    pub fn leaves_out_as_control_plane(&self, site: &Site) -> bool {
        site.pins_pods() && node::is_control_plane(site.labels()) && !self.settings.control_plane
    }

    /// Whether `--fleet` allows a site. Until a cluster has been seen, nothing is known against it.
    pub fn is_in_the_fleet(&self, site: &Site) -> bool {
        site.is_unseen() || self.settings.fleet.matches(site.labels())
    }

    /// Whether `--fleet` and the template's own rules allow a site, whatever its role.
    pub fn selects(&self, site: &Site) -> bool {
        if self
            .settings
            .clusters
            .as_ref()
            .is_some_and(|pattern| !pattern.matches(site.store()))
        {
            return false;
        }
        if !self.is_in_the_fleet(site) {
            return false;
        }
        // A store of several nodes that lacks one for some pod is blocked, as that node may yet join.
        let Some(node) = site.lone_node() else {
            return true;
        };
        // A site that lacks a detail of its own selector stays in, so that it is named as blocked and not lost.
        if self.lacks_a_placing_detail(site) {
            return self.selects_whatever_its_details(node);
        }
        match self.needs_as_far_as_known(site) {
            Ok(all) => all.iter().all(|needs| placement::selects(needs, node)),
            Err(_) => self.selects_whatever_its_details(node),
        }
    }

    /// The nodes that pull its images ahead of an update, each with the positions of the templates that can go there.
    pub fn nodes_to_pull_on<'a>(&self, site: &Site<'a>) -> Vec<(&'a Node, Vec<usize>)> {
        let all = self.needs_as_far_as_known(site).unwrap_or_default();
        if let Some(node) = site.lone_node() {
            return vec![(node, (0..all.len()).collect())];
        }
        let mut found = Vec::new();
        for node in site.ready_nodes().filter(|node| !node.cordoned) {
            let allowed: Vec<usize> = (0..all.len())
                .filter(|at| placement::allows(&all[*at], node))
                .collect();
            if !allowed.is_empty() {
                found.push((node, allowed));
            }
        }
        found
    }

    fn needs_as_far_as_known(&self, site: &Site) -> Result<Arc<[Needs]>, FieldError> {
        let analysis = self.analysis();
        let value = |detail| self.value(site, detail).map(str::to_owned);
        let key = NeedsKey {
            details: analysis.placing_details.iter().map(value).collect(),
            drops_pressure_tolerations: self.drops_pressure_tolerations(site),
        };
        analysis.needs.get_or_make(key, |_| {
            // Every store of a stack has another namespace, and all of them share these needs.
            let namespace = if self.stack().is_some() {
                ""
            } else {
                site.namespace()
            };
            let templates = self.templates_as_far_as_known(site);
            templates
                .iter()
                .map(|template| template.needs(namespace))
                .collect()
        })
    }

    fn lacks_a_placing_detail(&self, site: &Site) -> bool {
        let analysis = self.analysis();
        analysis.placing_details.iter().any(|detail| {
            analysis.holes.required.contains_key(detail) && self.value(site, detail).is_none()
        })
    }

    fn selects_whatever_its_details(&self, node: &Node) -> bool {
        let needs_with = |stand_in| {
            let templates = self.components().filled_templates(&|_| Some(stand_in));
            templates
                .into_iter()
                .map(|template| template.needs("").unwrap_or_default())
        };
        needs_with("1").zip(needs_with("2")).all(|(one, other)| {
            let depends_on_details = one.spec.node_selector != other.spec.node_selector
                || one.spec.affinity.node_affinity != other.spec.affinity.node_affinity;
            depends_on_details || placement::selects(&one, node)
        })
    }
}
