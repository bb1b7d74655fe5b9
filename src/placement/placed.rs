//! What `place` has done to a Deployment, kept in an annotation on it so that it can be changed or undone.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use crate::fleet::Pace;
use crate::fleet::template::{Addition, Fragment, Rule};
use crate::fleet::{Fleet, PlainWorkload};

const ANNOTATION: &str = "rollwave.dev/placement";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Placed {
    pub(super) format: u32,
    pub recipe: Recipe,
    /// The zone that it is kept in.
    pub pin: Option<String>,
    /// When the guard last moved it.
    pub moved: Option<Timestamp>,
    pub(super) added: Vec<Added>,
    /// What these were before, if they were changed.
    pub(super) strategy: Option<Fragment>,
    pub(super) replicas: Option<usize>,
    /// The replicas that a recipe last asked for.
    pub(super) scaled_to: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Added {
    rule: Rule,
    displaced: Option<Fragment>,
}

impl Placed {
    pub fn read(deployment: &PlainWorkload) -> Result<Option<Self>, String> {
        let Some(text) = deployment.annotation(ANNOTATION) else {
            return Ok(None);
        };
        match serde_json::from_str::<Self>(text) {
            Ok(placed) if placed.format > FORMAT => {
                Err("it was placed by a newer rollwave: upgrade this copy".to_owned())
            }
            Ok(placed) => Ok(Some(placed)),
            Err(error) => Err(format!(
                "its annotation {ANNOTATION} cannot be read: {error}"
            )),
        }
    }

    /// Whether a driver should be guarding it.
    pub fn is_guarded(deployment: &PlainWorkload) -> bool {
        Self::read(deployment).is_ok_and(|placed| placed.is_some_and(|placed| placed.pin.is_some()))
    }

    /// Whether something else, such as `kubectl apply`, has since taken a part of the recipe out.
    pub fn is_overwritten(&self, deployment: &PlainWorkload) -> bool {
        let template = deployment.template();
        (self.recipe.kill_first && deployment.pace() != Pace::KILL_FIRST)
            || self.added.iter().any(|added| !template.has(&added.rule))
    }

    /// The user's own rules that gave way.
    pub fn displaces_spread(&self) -> bool {
        self.added
            .iter()
            .any(|added| matches!(added.rule, Rule::Spread(_)) && added.displaced.is_some())
    }

    /// The Deployment with the recipe and the pin as they now stand.
    pub fn onto(mut self, deployment: &PlainWorkload, fleet: &Fleet) -> PlainWorkload {
        let mut next = deployment.clone();
        self.set_rules(
            &mut next,
            self.recipe
                .rules(&deployment.selector(), self.pin.as_deref(), fleet),
        );
        if self.recipe.kill_first {
            next.set_kill_first();
        }
        self.recipe
            .replicas
            .into_iter()
            .for_each(|replicas| next.set_replicas(replicas));
        self.strategy = self
            .strategy
            .or((next.strategy() != deployment.strategy()).then(|| deployment.strategy()));
        self.replicas = self
            .replicas
            .or((next.replicas() != deployment.replicas()).then(|| deployment.replicas()));
        self.scaled_to = self
            .recipe
            .replicas
            .take()
            .filter(|_| self.replicas.is_some())
            .or(self.scaled_to);
        if self != Self::default() {
            self.format = FORMAT;
            next.annotate(ANNOTATION, serde_json::to_string(&self).ok().as_deref());
        }
        next
    }

    /// A strategy or a number of replicas that somebody else has set since is theirs, and stays.
    pub fn undo(mut self, deployment: &PlainWorkload) -> PlainWorkload {
        let mut next = deployment.clone();
        self.set_rules(&mut next, Vec::new());
        let strategy = self
            .strategy
            .filter(|_| deployment.pace() == Pace::KILL_FIRST);
        strategy
            .into_iter()
            .for_each(|strategy| next.set_strategy(strategy));
        let replicas = self
            .replicas
            .filter(|_| self.scaled_to == Some(deployment.replicas()));
        replicas
            .into_iter()
            .for_each(|replicas| next.set_replicas(replicas));
        next.annotate(ANNOTATION, None);
        next
    }

    /// A rule that stays is not touched, since even a change of order would restart every pod.
    fn set_rules(&mut self, deployment: &mut PlainWorkload, rules: Vec<Rule>) {
        let mut template = deployment.template();
        let live = deployment.template();
        for old in self
            .added
            .extract_if(.., |old| !rules.contains(&old.rule) || !live.has(&old.rule))
        {
            template.remove(&old.rule, old.displaced.as_ref());
        }
        for rule in rules {
            let displaced = match template.add(&rule) {
                Addition::AlreadyThere => continue,
                Addition::New => None,
                Addition::Instead(old) => Some(old),
            };
            self.added.push(Added { rule, displaced });
        }
        deployment.set_template(&template);
    }
}
