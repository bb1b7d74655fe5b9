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
use crate::placement::{Probe, Reason, Scene, overlap};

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
    /// What the scheduler would say, once the store's old pod is gone.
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
        if self.kill_first.is_some() { Method::KillFirst } else { Method::Surge }
    }

    pub fn is_clear(&self) -> bool {
        self.reasons.is_empty() && self.unfit.is_none()
    }

    /// What will not pass by itself, unlike the taints of a link that has just come back.
    pub fn obstacle(&self) -> Option<String> {
        let lasting: Vec<_> =
            self.reasons.iter().filter(|reason| !reason.follows_link()).map(Reason::to_string).collect();
        self.unfit.clone().or_else(|| (!lasting.is_empty()).then(|| lasting.join("; ")))
    }

    /// Whether a view without other teams' pods finds an obstacle too.
    pub fn is_plain_to_see(&self) -> bool {
        self.reasons.iter().any(|reason| reason.is_on_the_node() && !reason.follows_link())
    }
}

impl<'a> Fitter<'a> {
    pub fn new(fleet: &'a Fleet, namespace: &str) -> Self {
        Self { scene: Scene::new(fleet), namespace: namespace.to_owned(), probes: RefCell::default() }
    }

    fn probe(&self, needs: &Arc<Needs>) -> Rc<Probe<'a>> {
        let fresh =
            || (Arc::clone(needs), Rc::new(Probe::new(&self.scene, &Needs::clone(needs).of_revision("new")).pinned()));
        Rc::clone(&self.probes.borrow_mut().entry(Arc::as_ptr(needs)).or_insert_with(fresh).1)
    }

    pub fn judge(&self, release: &Release, node: &Node, site: &Site) -> Fit {
        let needs = match release.needs(node, &self.namespace) {
            Ok(needs) => needs,
            Err(unfit) => return Fit { unfit: Some(unfit.to_string()), ..Fit::default() },
        };
        let probe = self.probe(&needs);
        let present = || site.pods.iter().filter(|pod| pod.worked).flat_map(|pod| &pod.containers);
        let mut wanted = needs.spec.containers.iter().chain(&needs.spec.init_containers);
        let brings_images = wanted.any(|container| present().all(|running| running.image != container.image));
        let mut fit = Fit { reasons: probe.check(node, &site.pods), brings_images, ..Fit::default() };
        let crowded = || {
            // The controller clears failed surges away, but never the pod that it takes for the last good one.
            let any_serving = site.pods.iter().any(|pod| pod.is_serving());
            let leaving: Vec<&Pod> =
                site.pods.iter().copied().filter(|pod| !pod.is_live() || (any_serving && !pod.ready)).collect();
            let beside = if leaving.len() == site.pods.len() { Vec::new() } else { probe.check(node, &leaving) };
            beside
                .into_iter()
                .find(|reason| !fit.reasons.contains(reason))
                .map(|reason| format!("beside the old pod, {reason}"))
        };
        match release.settings.strategy {
            Strategy::KillFirst => fit.kill_first = Some("the strategy is kill-first".to_owned()),
            Strategy::Auto if release.workload.asks_kill_first => {
                fit.kill_first = Some("the manifest asks for it".to_owned())
            }
            Strategy::Auto if site.lent.as_ref().is_some_and(|lent| lent.exclusive && !lent.pods.is_empty()) => {
                fit.kill_first = Some("the adopted workload never runs two pods on a node".to_owned())
            }
            Strategy::Auto => fit.kill_first = overlap::forbidden_by(&needs).or_else(crowded),
            Strategy::Surge if fit.reasons.is_empty() => {
                fit.unfit = crowded().map(|why| format!("the strategy is surge, and {why}"))
            }
            Strategy::Surge => {}
        }
        fit
    }

    pub fn unchecked(&self, release: &Release, node: &Node) -> Vec<String> {
        release.needs(node, &self.namespace).map(|needs| self.probe(&needs).unchecked()).unwrap_or_default()
    }
}
