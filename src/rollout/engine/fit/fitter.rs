//! Asks the scheduler's rules about a release, store by store.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::outcome::Fit;
use super::stack::{self, StackTrial};
use super::trial::Trial;
use crate::fleet::{Fleet, Needs};
use crate::placement::binding::Binder;
use crate::placement::group::Group;
use crate::placement::{Probe, Reason, Scene, victim_names};
use crate::rollout::health::Observed;
use crate::rollout::render::stack::Plan;
use crate::rollout::spec::{Site, Spec, Stack, Unfit, Variant};
use std::ptr;

pub struct Fitter<'a> {
    scene: Scene<'a>,
    probes: Shared<Probe<'a>>,
    groups: Shared<Group<'a>>,
    binder: OnceCell<Binder<'a>>,
}

/// Most releases ask the same of every store, and a probe of the rules between pods looks at every pod. The needs are
/// kept beside what was made of them, so that their address stays theirs.
struct Shared<T>(RefCell<HashMap<*const Needs, Kept<T>>>);

type Kept<T> = (Arc<[Needs]>, Rc<T>);

impl<T> Shared<T> {
    fn get_or_make(&self, needs: &Arc<[Needs]>, make: impl FnOnce() -> T) -> Rc<T> {
        let mut known = self.0.borrow_mut();
        let (_, made) = known
            .entry(needs.as_ptr())
            .or_insert_with(|| (Arc::clone(needs), Rc::new(make())));
        Rc::clone(made)
    }
}

impl<'a> Fitter<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self {
            scene: Scene::new(fleet),
            probes: Shared(RefCell::default()),
            groups: Shared(RefCell::default()),
            binder: OnceCell::new(),
        }
    }

    pub fn fit(&self, spec: &Spec, site: &Site, observed: &Observed) -> Fit {
        self.fit_either(spec, site, observed, true)
    }

    /// A rollback runs no Job, and so needs no room for one.
    pub fn fit_rollback(&self, spec: &Spec, site: &Site, observed: &Observed) -> Fit {
        self.fit_either(spec, site, observed, false)
    }

    fn fit_either(&self, spec: &Spec, site: &Site, observed: &Observed, with_jobs: bool) -> Fit {
        if site.is_unseen() {
            return Fit::default();
        }
        if !self.is_for(site) {
            return Fitter::new(site.fleet()).fit_either(spec, site, observed, with_jobs);
        }
        let fit = match Plan::new("", spec, site, &Variant::default()) {
            Some(plan) => self.fit_stack(&plan, spec, site, observed, with_jobs),
            None => self.on_trial(spec, site, observed, |trial| trial.fit()),
        };
        fit.unwrap_or_else(|unfit| Fit {
            unfit: Some(unfit.to_string()),
            ..Fit::default()
        })
    }

    /// The pods that the scheduler would preempt if the store were updated as `fit` says.
    pub fn victims(&self, spec: &Spec, site: &Site, observed: &Observed, fit: &Fit) -> Vec<String> {
        if fit.unfit.is_some() || !fit.reasons.iter().all(Reason::is_on_the_node) {
            return Vec::new();
        }
        let names = self.on_trial(spec, site, observed, |trial| {
            victim_names(&trial.victims(fit.method()))
        });
        names.unwrap_or_default()
    }

    pub fn priority_doubt(&self, spec: &Spec, site: &Site) -> Option<String> {
        self.probe(spec, site).ok()?.1.priority_doubt()
    }

    /// The release's rules that no preview can judge.
    pub fn unchecked(&self, spec: &Spec, site: &Site) -> Vec<String> {
        if !self.is_for(site) {
            return Fitter::new(site.fleet()).unchecked(spec, site);
        }
        let (Some(stack), Ok(needs)) = (spec.stack(), spec.needs(site)) else {
            return self
                .probe(spec, site)
                .map_or(Vec::new(), |(_, probe)| probe.unchecked());
        };
        let mut doubts = self.group(stack, &needs).unchecked();
        if stack
            .components()
            .iter()
            .any(|component| !component.claims.is_empty())
        {
            let why = self.binder().why_unchecked();
            doubts.extend(why.map(|why| format!("whether its claims can be bound: {why}")));
        }
        if needs
            .iter()
            .any(|needs| !needs.spec.priority_class_name.is_empty())
        {
            doubts.push(
                "what its pods would preempt; a stack goes only where there is room".to_owned(),
            );
        }
        doubts
    }

    /// A store that is a cluster has other pods in its way than any other store.
    fn is_for(&self, site: &Site) -> bool {
        site.cluster().is_none() || ptr::eq(self.scene.fleet, site.fleet())
    }

    fn fit_stack(
        &self,
        plan: &Plan,
        spec: &Spec,
        site: &Site,
        observed: &Observed,
        with_jobs: bool,
    ) -> Result<Fit, Unfit> {
        let needs = spec.needs(site)?;
        let trial = StackTrial {
            plan,
            strategy: spec.settings.strategy,
            may_adopt: spec.settings.adopt_existing,
            needs: &needs,
            group: &self.group(plan.stack, &needs),
            binder: self.binder(),
            site,
            observed,
            objects: observed.stack.as_ref().ok_or(Unfit::Stack)?,
        };
        Ok(trial.fit(with_jobs))
    }

    fn on_trial<T>(
        &self,
        spec: &Spec,
        site: &Site,
        observed: &Observed,
        ask: impl FnOnce(&Trial) -> T,
    ) -> Result<T, Unfit> {
        let (needs, probe) = self.probe(spec, site)?;
        Ok(ask(&Trial {
            spec,
            needs: &needs[0],
            probe: &probe,
            node: site.lone_node().ok_or(Unfit::Stack)?,
            observed,
        }))
    }

    /// For a release of one workload, which has one template.
    fn probe(&self, spec: &Spec, site: &Site) -> Result<Kept<Probe<'a>>, Unfit> {
        spec.workload().ok_or(Unfit::Stack)?;
        let needs = spec.needs(site)?;
        let probe = self.probes.get_or_make(&needs, || {
            let of_a_new_pod = needs[0].clone().of_revision("new");
            Probe::new(&self.scene, &of_a_new_pod).pinned()
        });
        Ok((needs, probe))
    }

    fn group(&self, stack: &Stack, needs: &Arc<[Needs]>) -> Rc<Group<'a>> {
        self.groups.get_or_make(needs, || {
            Group::new(&self.scene, stack::members(stack, needs))
        })
    }

    fn binder(&self) -> &Binder<'a> {
        self.binder.get_or_init(|| Binder::new(self.scene.fleet))
    }
}
