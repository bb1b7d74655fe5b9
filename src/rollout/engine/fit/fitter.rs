//! Asks the scheduler's rules about a release, store by store.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::outcome::Fit;
use super::trial::Trial;
use crate::fleet::{Fleet, Needs};
use crate::placement::{Probe, Reason, Scene, victim_names};
use crate::rollout::health::Observed;
use crate::rollout::spec::{Site, Spec, Unfit};

pub struct Fitter<'a> {
    scene: Scene<'a>,
    /// Most releases ask the same of every store, and a probe of the rules between pods looks at every pod.
    probes: RefCell<HashMap<*const Needs, KeptProbe<'a>>>,
}

struct KeptProbe<'a> {
    /// They are kept so that their address stays theirs.
    _needs: Arc<Needs>,
    probe: Rc<Probe<'a>>,
}

impl<'a> Fitter<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self {
            scene: Scene::new(fleet),
            probes: RefCell::default(),
        }
    }

    pub fn fit(&self, spec: &Spec, site: &Site, observed: &Observed) -> Fit {
        let fit = self.on_trial(spec, site, observed, |trial| trial.fit());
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
        self.probe(&spec.needs(site).ok()?).priority_doubt()
    }

    /// The release's rules that no preview can judge.
    pub fn unchecked(&self, spec: &Spec, site: &Site) -> Vec<String> {
        match spec.needs(site) {
            Ok(needs) => self.probe(&needs).unchecked(),
            Err(_) => Vec::new(),
        }
    }

    fn on_trial<T>(
        &self,
        spec: &Spec,
        site: &Site,
        observed: &Observed,
        ask: impl FnOnce(&Trial) -> T,
    ) -> Result<T, Unfit> {
        let needs = spec.needs(site)?;
        let probe = self.probe(&needs);
        Ok(ask(&Trial {
            spec,
            needs: &needs,
            probe: &probe,
            node: site.node(),
            observed,
        }))
    }

    fn probe(&self, needs: &Arc<Needs>) -> Rc<Probe<'a>> {
        let mut probes = self.probes.borrow_mut();
        let kept = probes.entry(Arc::as_ptr(needs)).or_insert_with(|| {
            let of_a_new_pod = Needs::clone(needs).of_revision("new");
            KeptProbe {
                _needs: Arc::clone(needs),
                probe: Rc::new(Probe::new(&self.scene, &of_a_new_pod).pinned()),
            }
        });
        Rc::clone(&kept.probe)
    }
}
