//! The pod that pulls all of a stack's images, before the store has anything else of it.

use std::collections::BTreeSet;

use super::objects::Rendered;
use super::plan::Plan;
use crate::fleet::stack::{Category, Object, SecretValues};
use crate::fleet::template::Referent;
use crate::fleet::{Node, Template, labels};
use crate::rollout::spec::stack::{Component, Scope};
use crate::rollout::spec::{Period, names};

impl Plan<'_> {
    /// The positions of the stack's own pull secrets. The pod uses copies of them, so that nothing changes ahead of its step.
    pub fn pull_secrets(&self) -> Vec<usize> {
        let names = self.names_of_pull_secrets().into_iter();
        names
            .filter_map(|name| {
                self.stack
                    .position(self.pull_scope(), Category::Secret, name)
            })
            .collect()
    }

    pub fn render_pull_pod(&self, name: &str, node: &Node, deadline: Period) -> Rendered {
        let name_to_use =
            |name: &str| match self
                .stack
                .position(self.pull_scope(), Category::Secret, name)
            {
                Some(position) => self.copy_name(position),
                None => name.to_owned(),
            };
        let secrets: Vec<String> = self
            .names_of_pull_secrets()
            .into_iter()
            .map(name_to_use)
            .collect();
        let mut all = Template::merged(&self.templates_for(node), &secrets);
        all.pin(&node.name);
        let mut own = self.own_labels();
        own.set(labels::PULL, &names::store_label(self.site.store()));
        let has_limits = self
            .stack
            .components()
            .iter()
            .any(|it| *it.kind == *"LimitRange");
        Rendered {
            resource: Category::Pod.resource(),
            cluster: self.site.cluster_id(),
            namespace: self.pull_namespace().to_owned(),
            object: Object::pod(
                name,
                &all.puller(&own, deadline.get().as_secs(), has_limits),
            ),
            template: None,
            values: SecretValues::new(),
        }
    }

    pub fn pull_namespace(&self) -> &str {
        self.pull_scope().namespace_or(self.site.namespace())
    }

    /// Of several namespaces it is the first in which a pod names a pull secret.
    fn pull_scope(&self) -> &Scope {
        let all = self.stack.with_pods();
        let has_a_secret =
            |it: &&&Component| it.references.iter().any(|it| it.to == Referent::PullSecret);
        all.iter()
            .find(has_a_secret)
            .or(all.first())
            .map_or(&Scope::Store, |it| &it.scope)
    }

    fn templates_for(&self, node: &Node) -> Vec<Template> {
        let all = self.spec.templates_as_far_as_known(self.site);
        let nodes = self.spec.nodes_to_pull_on(self.site).into_iter();
        let own = nodes.filter(|(one, _)| one.name == node.name);
        own.flat_map(|(_, positions)| positions)
            .map(|at| all[at].clone())
            .collect()
    }

    fn names_of_pull_secrets(&self) -> BTreeSet<&str> {
        let references = self.stack.components().iter().flat_map(|it| &it.references);
        let of_pods = references
            .filter(|it| it.to == Referent::PullSecret)
            .map(|it| it.name.as_str());
        let of_accounts = self
            .stack
            .of(Category::ServiceAccount)
            .flat_map(|it| it.object.pull_secrets());
        of_pods.chain(of_accounts).collect()
    }
}
