//! Whether a release can go onto a store, and whether the old pod must stop first.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::record::Method;
use super::release::Release;
use super::settings::Strategy;
use super::site::Site;
use crate::fleet::{Fleet, Needs, Node, Pod};
use crate::placement::{Probe, Reason, Scene, overlap, victim_names};

pub struct Fitter<'a> {
    scene: Scene<'a>,
    namespace: String,
    /// Most releases ask the same of every store, and a probe of the rules between pods looks at every pod.
    probes: RefCell<HashMap<*const Needs, Probed<'a>>>,
}

/// The needs are kept so that their address stays theirs.
type Probed<'a> = (Arc<Needs>, Rc<Probe<'a>>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fit {
    /// What the scheduler would say, once the store's old pod and those that the release preempts are gone.
    pub reasons: Vec<Reason>,
    /// What stands in the way before the scheduler is asked.
    pub unfit: Option<String>,
    /// Why the old pod must stop first.
    pub kill_first: Option<String>,
    /// Whether it has an image that no working pod on the store has.
    pub brings_images: bool,
}

impl Fit {
    pub fn method(&self) -> Method {
        if self.kill_first.is_some() {
            Method::KillFirst
        } else {
            Method::Surge
        }
    }

    pub fn is_clear(&self) -> bool {
        self.reasons.is_empty() && self.unfit.is_none()
    }

    /// What will not pass by itself, unlike the taints of a link that has just come back.
    pub fn obstacle(&self) -> Option<String> {
        let lasting: Vec<_> = self
            .reasons
            .iter()
            .filter(|reason| !reason.follows_link())
            .map(Reason::to_string)
            .collect();
        self.unfit
            .clone()
            .or_else(|| (!lasting.is_empty()).then(|| lasting.join("; ")))
    }

    /// Whether a view without other teams' pods finds an obstacle too.
    pub fn is_plain_to_see(&self) -> bool {
        self.reasons
            .iter()
            .any(|reason| reason.is_on_the_node() && !reason.follows_link())
    }
}

impl<'a> Fitter<'a> {
    pub fn new(fleet: &'a Fleet, namespace: &str) -> Self {
        Self {
            scene: Scene::new(fleet),
            namespace: namespace.to_owned(),
            probes: RefCell::default(),
        }
    }

    fn probe(&self, needs: &Arc<Needs>) -> Rc<Probe<'a>> {
        let fresh = || {
            (
                Arc::clone(needs),
                Rc::new(Probe::new(&self.scene, &Needs::clone(needs).of_revision("new")).pinned()),
            )
        };
        Rc::clone(
            &self
                .probes
                .borrow_mut()
                .entry(Arc::as_ptr(needs))
                .or_insert_with(fresh)
                .1,
        )
    }

    pub fn judge(&self, release: &Release, node: &Node, site: &Site) -> Fit {
        let needs = match release.needs(node, &self.namespace) {
            Ok(needs) => needs,
            Err(unfit) => {
                return Fit {
                    unfit: Some(unfit.to_string()),
                    ..Fit::default()
                };
            }
        };
        let probe = self.probe(&needs);
        let present = || {
            site.pods
                .iter()
                .filter(|pod| pod.worked)
                .flat_map(|pod| &pod.containers)
        };
        let mut wanted = needs
            .spec
            .containers
            .iter()
            .chain(&needs.spec.init_containers);
        let brings_images =
            wanted.any(|container| present().all(|running| running.image != container.image));
        let mut reasons = probe.check(node, &site.pods);
        let mut victims = Vec::new();
        if release.may_preempt && !reasons.is_empty() {
            victims = probe.victims(node, &site.pods).unwrap_or_default();
            reasons = probe.check(node, &[&site.pods[..], &victims].concat());
        }
        let mut fit = Fit {
            reasons,
            brings_images,
            ..Fit::default()
        };
        // Why a surge does not fit once these other pods are preempted.
        let crowded = |victims: &[&Pod]| {
            let leaving = leaving_before_a_surge(site);
            if leaving.len() == site.pods.len() {
                return None;
            }
            let beside = probe.check(node, &[&leaving, victims].concat());
            let reason = beside
                .into_iter()
                .find(|reason| !fit.reasons.contains(reason))?;
            Some(format!("beside the old pod, {reason}"))
        };
        // What a surge preempts, unless that is the old pod itself, which would be no surge.
        let surge_victims = || {
            let victims = probe
                .victims(node, &leaving_before_a_surge(site))
                .filter(|_| release.may_preempt)?;
            let is_own =
                |victim: &&Pod| site.pods.iter().any(|pod| pod.meta.uid == victim.meta.uid);
            (!victims.iter().any(is_own)).then_some(victims)
        };
        match release.settings.strategy {
            Strategy::KillFirst => fit.kill_first = Some("the strategy is kill-first".to_owned()),
            Strategy::Auto if release.workload.asks_kill_first => {
                fit.kill_first = Some("the manifest asks for it".to_owned())
            }
            Strategy::Auto
                if site
                    .lent
                    .as_ref()
                    .is_some_and(|lent| lent.exclusive && !lent.pods.is_empty()) =>
            {
                fit.kill_first =
                    Some("the adopted workload never runs two pods on a node".to_owned())
            }
            Strategy::Auto => {
                // A short gap is better than stopping another pod only for the sake of a surge.
                let costs_no_more =
                    !victims.is_empty() && surge_victims().is_some_and(|surge| surge == victims);
                let preempted = if costs_no_more { &victims[..] } else { &[] };
                fit.kill_first = overlap::forbidden_by(&needs).or_else(|| crowded(preempted));
            }
            Strategy::Surge if fit.reasons.is_empty() => {
                fit.unfit = crowded(&surge_victims().unwrap_or_default())
                    .map(|why| format!("the strategy is surge, and {why}"))
            }
            Strategy::Surge => {}
        }
        fit
    }

    /// The pods that the scheduler would preempt if the store were updated as `fit` says.
    pub fn victims(&self, release: &Release, node: &Node, site: &Site, fit: &Fit) -> Vec<String> {
        let Ok(needs) = release.needs(node, &self.namespace) else {
            return Vec::new();
        };
        if fit.unfit.is_some() || !fit.reasons.iter().all(Reason::is_on_the_node) {
            return Vec::new();
        }
        let probe = self.probe(&needs);
        let victims = match fit.method() {
            Method::KillFirst => probe.victims(node, &site.pods),
            // The scheduler does not wait for a pod that is on its way out, if it can make room at once.
            Method::Surge => probe
                .victims(node, &[])
                .or_else(|| probe.victims(node, &leaving_before_a_surge(site))),
        };
        victim_names(&victims.unwrap_or_default())
    }

    pub fn priority_doubt(&self, release: &Release, node: &Node) -> Option<String> {
        self.probe(&release.needs(node, &self.namespace).ok()?)
            .priority_doubt()
    }

    pub fn unchecked(&self, release: &Release, node: &Node) -> Vec<String> {
        release
            .needs(node, &self.namespace)
            .map(|needs| self.probe(&needs).unchecked())
            .unwrap_or_default()
    }
}

/// The controller clears failed surges away, but never the pod that it takes for the last good one.
fn leaving_before_a_surge<'a>(site: &Site<'a>) -> Vec<&'a Pod> {
    let any_serving = site.pods.iter().any(|pod| pod.is_serving());
    site.pods
        .iter()
        .copied()
        .filter(|pod| !pod.is_live() || (any_serving && !pod.ready))
        .collect()
}
