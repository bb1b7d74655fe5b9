//! What `place` has done to a Deployment, kept in an annotation on it so that it can be changed or undone.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use super::rules::rules_for;
use crate::fleet::template::{Addition, Fragment, Rule};
use crate::fleet::{Fleet, Pace, PlainWorkload};

const ANNOTATION: &str = "rollwave.dev/placement";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Placed {
    format: u32,
    pub recipe: Recipe,
    /// The zone that it is kept in.
    pub pin: Option<String>,
    /// When the guard last moved it.
    pub moved: Option<Timestamp>,
    added: Vec<Added>,
    /// The strategy that it had before, if a recipe changed that.
    strategy: Option<Fragment>,
    /// The replicas that it had before, if a recipe changed those.
    replicas: Option<usize>,
    /// The replicas that a recipe last asked for.
    scaled_to: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Added {
    rule: Rule,
    /// What the user's template had in that place.
    displaced: Option<Fragment>,
}

impl Placed {
    pub fn read(deployment: &PlainWorkload) -> Result<Option<Self>, String> {
        let Some(text) = deployment.annotation(ANNOTATION) else {
            return Ok(None);
        };
        let placed: Self = serde_json::from_str(text)
            .map_err(|error| format!("its annotation {ANNOTATION} cannot be read: {error}"))?;
        if placed.format > FORMAT {
            return Err("it was placed by a newer rollwave: upgrade this copy".to_owned());
        }
        Ok(Some(placed))
    }

    pub(super) fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            ..Self::default()
        }
    }

    /// Whether a driver should be guarding it.
    pub fn is_guarded(deployment: &PlainWorkload) -> bool {
        matches!(Self::read(deployment), Ok(Some(Self { pin: Some(_), .. })))
    }

    /// Whether something else, such as `kubectl apply`, has since taken a part of the recipe out.
    pub fn is_overwritten(&self, deployment: &PlainWorkload) -> bool {
        let template = deployment.template();
        let lost_kill_first = self.recipe.kill_first && deployment.pace() != Pace::KILL_FIRST;
        let lost_a_rule = self.added.iter().any(|added| !template.has(&added.rule));
        lost_kill_first || lost_a_rule
    }

    /// Whether a spread of the user's own gave way to the recipe's.
    pub fn displaces_spread(&self) -> bool {
        self.added
            .iter()
            .any(|added| matches!(added.rule, Rule::Spread(_)) && added.displaced.is_some())
    }

    pub(in crate::placement) fn with_pin(&self, pin: Option<String>) -> Self {
        Self {
            pin,
            ..self.clone()
        }
    }

    /// The Deployment with the recipe and the pin as they now stand.
    pub fn onto(mut self, deployment: &PlainWorkload, fleet: &Fleet) -> PlainWorkload {
        let mut next = deployment.clone();
        let pin = self.pin.as_deref();
        let rules = rules_for(&self.recipe, &deployment.selector(), pin, fleet);
        self.set_rules(&mut next, rules);
        if self.recipe.kill_first {
            next.set_kill_first();
        }
        if self.strategy.is_none() && next.strategy() != deployment.strategy() {
            self.strategy = Some(deployment.strategy());
        }
        if let Some(replicas) = self.recipe.replicas.take() {
            self.scale(&mut next, replicas);
        }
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
        if let Some(strategy) = self.strategy
            && deployment.pace() == Pace::KILL_FIRST
        {
            next.set_strategy(strategy);
        }
        if let Some(replicas) = self.replicas
            && self.scaled_to == Some(deployment.replicas())
        {
            next.set_replicas(replicas);
        }
        next.annotate(ANNOTATION, None);
        next
    }

    fn scale(&mut self, deployment: &mut PlainWorkload, replicas: usize) {
        let before = deployment.replicas();
        deployment.set_replicas(replicas);
        if self.replicas.is_none() && deployment.replicas() != before {
            self.replicas = Some(before);
        }
        if self.replicas.is_some() {
            self.scaled_to = Some(replicas);
        }
    }

    /// A rule that stays is not touched, since even a change of order would restart every pod.
    fn set_rules(&mut self, deployment: &mut PlainWorkload, rules: Vec<Rule>) {
        let live = deployment.template();
        let mut template = deployment.template();
        let stays = |added: &Added| rules.contains(&added.rule) && live.has(&added.rule);
        for old in self.added.extract_if(.., |added| !stays(added)) {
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
