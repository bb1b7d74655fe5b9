//! What a release asks of a site, and so which sites are its stores.

use std::sync::Arc;

use super::details::Unfit;
use super::memo::NeedsKey;
use super::release::Spec;
use super::site::Site;
use crate::fleet::Needs;
use crate::fleet::template::FieldError;
use crate::placement;

impl Spec {
    /// What this store's pod asks of its node.
    pub fn needs(&self, site: &Site) -> Result<Arc<Needs>, Unfit> {
        self.check_details(site)?;
        self.needs_as_far_as_known(site).map_err(Unfit::Invalid)
    }

    /// Whether a site is one of this release's stores.
    pub fn covers(&self, site: &Site) -> bool {
        !self.leaves_out_as_control_plane(site) && self.selects(site)
    }

    pub fn leaves_out_as_control_plane(&self, site: &Site) -> bool {
        site.node().is_control_plane() && !self.settings.control_plane
    }

    /// Whether `--fleet` and the template's own rules allow a site, whatever its role.
    pub fn selects(&self, site: &Site) -> bool {
        if !self.settings.fleet.matches(site.labels()) {
            return false;
        }
        // A site that lacks a detail of its own selector stays in, so that it is named as blocked and not lost.
        if self.lacks_a_placing_detail(site) {
            return self.selects_whatever_its_details(site);
        }
        match self.needs_as_far_as_known(site) {
            Ok(needs) => placement::selects(&needs, site.node()),
            Err(_) => self.selects_whatever_its_details(site),
        }
    }

    fn needs_as_far_as_known(&self, site: &Site) -> Result<Arc<Needs>, FieldError> {
        let analysis = self.analysis();
        let value = |detail| self.value(site, detail).map(str::to_owned);
        let key = NeedsKey {
            details: analysis.placing_details.iter().map(value).collect(),
            drops_pressure_tolerations: self.drops_pressure_tolerations(site),
        };
        analysis.needs.get_or_make(key, |_| {
            let template = self.filled_as_far_as_known(site).workload.template;
            template.needs(site.namespace()).map(Arc::new)
        })
    }

    fn lacks_a_placing_detail(&self, site: &Site) -> bool {
        let analysis = self.analysis();
        analysis.placing_details.iter().any(|detail| {
            analysis.holes.required.contains_key(detail) && self.value(site, detail).is_none()
        })
    }

    fn selects_whatever_its_details(&self, site: &Site) -> bool {
        let needs_with = |stand_in| {
            self.workload()
                .sketch(stand_in)
                .needs("")
                .unwrap_or_default()
        };
        let one = needs_with("1");
        let other = needs_with("2");
        let depends_on_details = one.spec.node_selector != other.spec.node_selector
            || one.spec.affinity.node_affinity != other.spec.affinity.node_affinity;
        depends_on_details || placement::selects(&one, site.node())
    }
}
