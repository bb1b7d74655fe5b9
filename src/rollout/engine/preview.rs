//! How the current release fits each store, and what it changes there.

use super::fit::Fitter;
use crate::fleet::stack::{Category, Digest};
use crate::fleet::{Fleet, ReleaseNumber, Template, text};
use crate::placement::preview::{Preview, Verdict};
use crate::rollout::health::{Index, Observed};
use crate::rollout::record::{Record, Release};
use crate::rollout::render::stack::{Plan, Rendered};
use crate::rollout::render::{self, Objects};
use crate::rollout::spec::{Method, Site, Spec, Unfit, Variant};

pub struct Previewer<'a> {
    record: &'a Record,
    index: Index<'a>,
    fitter: Fitter<'a>,
}

/// Judges every site, so that those outside the fleet say why they are. Each store counts as one replica.
pub fn of(record: &Record, fleet: &Fleet) -> Preview {
    let spec = &record.release.spec;
    let previewer = Previewer::new(record, fleet);
    let mut preview = Preview::default();
    for site in previewer.index.sites.iter() {
        let is_a_store = spec.covers(&site);
        let verdict = previewer.verdict(&site, is_a_store);
        if is_a_store && !verdict.fits {
            preview.pending += 1;
        }
        if is_a_store && preview.unchecked.is_empty() {
            preview.unchecked = previewer.fitter.unchecked(spec, &site);
            preview.priority_doubt = previewer.fitter.priority_doubt(spec, &site);
        }
        preview.nodes.push(verdict);
    }
    preview
        .nodes
        .sort_by(|a, b| text::natural(&a.name, &b.name));
    preview
}

impl<'a> Previewer<'a> {
    pub fn new(record: &'a Record, fleet: &'a Fleet) -> Self {
        Self {
            record,
            index: Index::new(record, fleet),
            fitter: Fitter::new(fleet),
        }
    }

    /// The objects that a release of one workload would give a store now.
    pub fn objects(&self, release: &Release, site: &Site) -> Result<Objects, Unfit> {
        let (method, variant) = self.way_to(release, site);
        render::objects_of_variant(&self.record.name, &release.spec, site, method, &variant)
    }

    /// The same for a stack, with its namespaces first.
    pub fn stack_objects(&self, release: &Release, site: &Site) -> Result<Vec<Rendered>, Unfit> {
        let name = &self.record.name;
        let (method, variant) = self.way_to(release, site);
        let plan = Plan::new(name, &release.spec, site, &variant).ok_or(Unfit::Stack)?;
        let mut namespaces = plan.stack.namespaces(site.namespace());
        namespaces.retain(|namespace| {
            plan.stack
                .of(Category::Namespace)
                .all(|own| *own.name != **namespace)
        });
        let mut objects: Vec<Rendered> = namespaces
            .into_iter()
            .map(|it| render::stack::namespace(name, site, it))
            .collect();
        objects.extend(plan.render_all(method)?);
        Ok(objects)
    }

    fn way_to(&self, release: &Release, site: &Site) -> (Method, Variant) {
        let entry = self.record.stores.find(site.store());
        let admission = entry.and_then(|entry| entry.admission.as_ref());
        let variant = Variant {
            restart: admission.and_then(|admission| admission.variant.restart),
            ..Variant::default()
        };
        let method = match admission {
            Some(admission) if admission.release == Some(release.number) => admission.method,
            _ => self
                .fitter
                .fit(&release.spec, site, &self.index.observe(site.store()))
                .method(),
        };
        (method, variant)
    }

    fn verdict(&self, site: &Site, is_a_store: bool) -> Verdict {
        let release = &self.record.release;
        let spec = &release.spec;
        let observed = match self.record.stores.find(site.store()) {
            Some(entry) => self.index.observe_entry(entry),
            None => self.index.observe(site.store()),
        };
        let fit = self
            .fitter
            .fit(spec, site, &observed)
            .after_trial(release.number, site);
        let mut verdict = Verdict::named(site.store(), spec.zone(site), &fit.reasons);
        if let Some(reason) = why_outside_the_fleet(spec, site) {
            verdict.refuse("fleet", reason);
        } else if let Some(reason) = why_unjudged(site, &observed) {
            verdict.refuse("cluster", reason);
        } else if let Some(reason) = &fit.unfit {
            verdict.refuse("release", reason.clone());
        }

        // A stack's admission need not write anything, and so may leave no stamp.
        let admitted = self
            .record
            .stores
            .find(site.store())
            .and_then(|entry| entry.admission.as_ref()?.release);
        let written = if observed.stack.is_some() {
            admitted
        } else {
            observed.stamp.map(|stamp| stamp.release)
        };
        if written == Some(release.number) {
            return verdict;
        }
        // Rendering is slow, so it is left until there is something to warn of.
        let gets_a_new_pod = || changes_the_template(self.record, site, written);
        if is_a_store {
            let victims = self.fitter.victims(spec, site, &observed, &fit);
            if !victims.is_empty() && gets_a_new_pod() {
                verdict.preempts = victims;
            }
        }
        if fit.why_gap().is_some()
            && verdict.fits
            && observed.serving().is_some()
            && gets_a_new_pod()
        {
            verdict.gap = fit.why_gap().cloned();
        }
        verdict
    }
}

fn why_unjudged(site: &Site, observed: &Observed) -> Option<String> {
    let cluster = site.cluster()?;
    let unseen = site.is_unseen().then(|| "it has yet to be seen".to_owned());
    let trouble = cluster.trouble().map(ToString::to_string);
    observed
        .sight
        .obstacle()
        .map(str::to_owned)
        .or(trouble)
        .or(unseen)
}

fn why_outside_the_fleet(spec: &Spec, site: &Site) -> Option<String> {
    if let Some(pattern) = spec
        .settings
        .clusters
        .as_ref()
        .filter(|it| !it.matches(site.store()))
    {
        return Some(format!("it is outside --clusters {pattern}"));
    }
    if spec.leaves_out_as_control_plane(site) {
        return Some(
            "a control-plane node is no store, unless `start` is given --control-plane".to_owned(),
        );
    }
    let selector = &spec.settings.fleet;
    (!spec.is_in_the_fleet(site)).then(|| format!("it is outside the fleet {selector}"))
}

/// Whether a store's pod template differs between the release `from` and the current one, so that it restarts.
pub fn changes_the_template(record: &Record, site: &Site, from: Option<ReleaseNumber>) -> bool {
    let current = Some(record.release.number);
    if record.is_stack() {
        return workload_templates(record, site, from) != workload_templates(record, site, current);
    }
    template(record, site, from) != template(record, site, current)
}

fn workload_templates<'a>(
    record: &'a Record,
    site: &'a Site,
    release: Option<ReleaseNumber>,
) -> Option<Vec<(&'a str, Digest)>> {
    let plan = Plan::new(
        &record.name,
        &record.find_release(release?)?.spec,
        site,
        &Variant::default(),
    )?;
    Some(plan.workload_templates())
}

/// The same difference, as the lines of a diff.
pub fn template_diff(record: &Record, site: &Site, from: Option<ReleaseNumber>) -> Vec<String> {
    if record.is_stack() {
        let spec = |number| record.find_release(number).map(|release| &release.spec);
        return render::stack::diff_on(
            &record.name,
            from.and_then(spec),
            &record.release.spec,
            site,
        );
    }
    let yaml = |release| {
        template(record, site, release)
            .as_ref()
            .map(text::yaml)
            .unwrap_or_default()
    };
    text::diff(&yaml(from), &yaml(Some(record.release.number)))
}

fn template(record: &Record, site: &Site, release: Option<ReleaseNumber>) -> Option<Template> {
    render::template(&record.name, &record.find_release(release?)?.spec, site).ok()
}
