//! What a stack's pods need, and the stack does not have.

use super::component::Component;
use super::whole::Stack;
use crate::fleet::stack::Category;
use crate::fleet::template::{Reference, Referent};

/// Kubernetes puts these into every namespace.
const ALWAYS_THERE: [(Category, &str); 2] = [
    (Category::ServiceAccount, "default"),
    (Category::ConfigMap, "kube-root-ca.crt"),
];

pub struct Need<'a> {
    pub by: &'a Component,
    pub reference: &'a Reference,
}

impl Need<'_> {
    pub fn category(&self) -> Category {
        match self.reference.to {
            Referent::ConfigMap => Category::ConfigMap,
            Referent::Secret | Referent::PullSecret => Category::Secret,
            Referent::ServiceAccount => Category::ServiceAccount,
            Referent::Claim => Category::Claim,
        }
    }

    /// Such as `Secret/db`.
    pub fn title(&self) -> String {
        format!(
            "{}/{}",
            self.category().resource().kind,
            self.reference.name
        )
    }

    /// The field of the manifest that asks for it.
    pub fn field(&self) -> String {
        self.by.template_field(&self.reference.field)
    }
}

impl Stack {
    fn needs(&self) -> impl Iterator<Item = Need<'_>> {
        let components = self.components().iter();
        let all = components.flat_map(|by| {
            by.references
                .iter()
                .map(move |reference| Need { by, reference })
        });
        all.filter(|need| !need.reference.is_optional)
    }

    /// The objects that nothing in the stack is, or is likely to make.
    pub fn missing_objects(&self) -> Vec<Need<'_>> {
        self.needs().filter(|need| !self.provides(need)).collect()
    }

    /// The keys that a ConfigMap or a Secret of the stack lacks. One with no data is there to be filled in.
    pub fn missing_keys(&self) -> Vec<Need<'_>> {
        let lacks_its_key = |need: &Need| {
            let position = self.position(&need.by.scope, need.category(), &need.reference.name);
            let (Some(position), Some(wanted)) = (position, &need.reference.key) else {
                return false;
            };
            let config = &self.components()[position];
            let keys: Vec<&str> = config
                .object
                .keys()
                .chain(config.values.keys().map(String::as_str))
                .collect();
            !keys.is_empty() && !keys.contains(&wanted.as_str())
        };
        self.needs().filter(lacks_its_key).collect()
    }

    fn provides(&self, need: &Need) -> bool {
        let (category, name) = (need.category(), need.reference.name.as_str());
        if self.position(&need.by.scope, category, name).is_some()
            || ALWAYS_THERE.contains(&(category, name))
        {
            return true;
        }
        if let Some(volume) = &need.reference.volume {
            let mut claims = self
                .components()
                .iter()
                .flat_map(|component| &component.claims);
            return need
                .by
                .object
                .has_claim_template(need.by.category(), volume)
                || claims.any(|it| it.name == name);
        }
        self.components()
            .iter()
            .any(|other| other != need.by && may_make(other, name))
    }
}

/// An operator's object or a Job that names it may be what makes it, as an ExternalSecret does.
fn may_make(component: &Component, name: &str) -> bool {
    let is_a_job = component.category() == Category::Job;
    if !is_a_job && !component.resource.is_custom() {
        return false;
    }
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || "-.".contains(letter);
    let mut is_named = false;
    component.as_written().edit_strings(&mut |spot, text| {
        let mut words = text.split(|letter| !is_in_a_name(letter));
        // An operator names what it makes after its own object, as in `db-app` for `db`.
        let is_its_offspring =
            !is_a_job && spot.field == "metadata.name" && name.starts_with(&format!("{text}-"));
        is_named |= is_its_offspring
            || ((!is_a_job || spot.is_expanded()) && words.any(|word| word == name));
    });
    is_named
}
