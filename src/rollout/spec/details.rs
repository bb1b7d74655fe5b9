//! Each store's own details, and a release with them filled in.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::components::SingleWorkload;
use super::placeholder::{self, Detail};
use super::release::{Facts, Spec};
use super::site::Site;
use super::workload::PRESSURE_TAINTS;
use super::{calendar, store_namespace};
use crate::fleet::Template;
use crate::fleet::node::NO_ZONE;
use crate::fleet::template::FieldError;

/// A mark among a store's facts, where no detail has this name. Its template keeps the tolerations of pressure.
const TOLERATES_PRESSURE: &str = "toleratesPressure";

/// Why a release cannot be made out for a store.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("no value for ${{store.{detail}}}")]
    Missing {
        detail: String,
        field: Option<String>,
    },
    #[error("{0}")]
    Invalid(FieldError),
    #[error("`{0}` is not a time zone")]
    TimeZone(String),
    #[error("a stack is not one workload")]
    Stack,
    #[error("`{0}` cannot be a store's namespace")]
    Namespace(String),
}

impl Spec {
    /// The workload and its ConfigMaps with this store's details filled in.
    pub fn single_for(
        &self,
        single: &SingleWorkload,
        site: &Site,
    ) -> Result<SingleWorkload, Unfit> {
        self.check_details(site)?;
        Ok(self.single_as_far_as_known(single, site))
    }

    /// The pod templates with this store's details filled in. A detail that the store lacks is left empty.
    pub fn templates_as_far_as_known(&self, site: &Site) -> Vec<Template> {
        match self.components().single() {
            Some(single) => vec![self.single_as_far_as_known(single, site).workload.template],
            None => self
                .components()
                .filled_templates(&|detail| self.value(site, detail)),
        }
    }

    /// Each detail that the release uses, as `store.…`, with this store's value.
    pub fn details<'a>(&'a self, site: &'a Site<'a>) -> Vec<(String, Option<&'a str>)> {
        let with_value = |detail| (format!("store.{detail}"), self.value(site, detail));
        self.holes().used.iter().map(with_value).collect()
    }

    pub fn time_zone(&self, site: &Site) -> Result<TimeZone, Unfit> {
        let given = self.settings.policy.time_zone_name();
        let name = placeholder::fill(given, false, &|detail| self.value(site, detail));
        self.analysis().time_zones.get_or_make(name, |name| {
            calendar::time_zone(name).ok_or_else(|| Unfit::TimeZone(name.clone()))
        })
    }

    /// Fixes the details that come from a site, so that a later change of its labels cannot change a rollback.
    pub fn fix_facts(&mut self, site: &Site) {
        let used = &self.holes().used;
        let is_from_the_site =
            |detail: &Detail| !matches!(detail, Detail::Name | Detail::Namespace | Detail::Data(_));
        if site.is_unseen()
            || self.facts.contains_key(site.store())
            || !used.iter().any(is_from_the_site)
        {
            return;
        }
        let mut facts = BTreeMap::new();
        for detail in used {
            if let Some(value) = self.current_value(site, detail) {
                facts.insert(detail.to_string(), value.to_owned());
            }
        }
        Arc::make_mut(&mut self.facts).insert(site.store().to_owned(), facts);
    }

    /// The facts that came from the sites, without rollwave's own marks.
    pub fn facts_of_the_sites(&self) -> Facts {
        let mut facts = Facts::clone(&self.facts);
        facts.retain(|_, of_store| {
            let had_a_mark = of_store.remove(TOLERATES_PRESSURE).is_some();
            !(had_a_mark && of_store.is_empty())
        });
        facts
    }

    /// Leaves the workload's tolerations of pressure to these stores alone. Their facts must be fixed already.
    pub fn tolerate_pressure_only_on(&mut self, sites: &[&Site]) {
        if sites.is_empty() {
            self.set_components(self.components().without_pressure_tolerations());
            return;
        }
        self.pressure_tolerations_by_store = true;
        let facts = Arc::make_mut(&mut self.facts);
        for site in sites {
            let of_store = facts.entry(site.store().to_owned()).or_default();
            of_store.insert(TOLERATES_PRESSURE.to_owned(), "true".to_owned());
        }
    }

    pub(super) fn drops_pressure_tolerations(&self, site: &Site) -> bool {
        if !self.pressure_tolerations_by_store {
            return false;
        }
        let facts = self.facts.get(site.store());
        facts.is_none_or(|facts| !facts.contains_key(TOLERATES_PRESSURE))
    }

    pub fn check_details(&self, site: &Site) -> Result<(), Unfit> {
        for (detail, field) in &self.holes().required {
            if self.value(site, detail).is_none() {
                return Err(Unfit::Missing {
                    detail: detail.to_string(),
                    field: field.clone(),
                });
            }
        }
        if self.settings.policy.time_zone.is_some() {
            self.time_zone(site)?;
        }
        let namespace = site.namespace();
        let has_its_own = self.stack().is_some() && site.cluster().is_none();
        if has_its_own && (!store_namespace::is_valid(namespace) || namespace == site.home()) {
            return Err(Unfit::Namespace(namespace.to_owned()));
        }
        Ok(())
    }

    fn single_as_far_as_known(&self, single: &SingleWorkload, site: &Site) -> SingleWorkload {
        let mut components = single.filled(&|detail| self.value(site, detail));
        if self.drops_pressure_tolerations(site) {
            components
                .workload
                .template
                .stop_tolerating(&PRESSURE_TAINTS);
        }
        components
    }

    pub fn value<'a>(&'a self, site: &'a Site<'a>, detail: &Detail) -> Option<&'a str> {
        match detail {
            Detail::Namespace if self.stack().is_some() => Some(site.namespace()),
            Detail::Namespace => Some(placeholder::NAMESPACE),
            Detail::Name => Some(site.store()),
            Detail::Data(column) => self.inventory.cell(site.store(), column),
            Detail::Zone | Detail::Label(_) | Detail::Annotation(_) => {
                match self.facts.get(site.store()) {
                    Some(fixed) => fixed.get(&detail.to_string()).map(String::as_str),
                    None => self.current_value(site, detail),
                }
            }
        }
    }

    fn current_value<'a>(&'a self, site: &Site<'a>, detail: &Detail) -> Option<&'a str> {
        match detail {
            Detail::Zone => Some(self.zone(site)).filter(|zone| *zone != NO_ZONE),
            Detail::Label(key) => site.labels().get(key),
            Detail::Annotation(key) => site.annotations().get(key),
            Detail::Name | Detail::Namespace | Detail::Data(_) => None,
        }
    }
}
