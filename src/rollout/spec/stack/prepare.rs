//! From an object of a manifest to a component. It is stored this way, so that no upgrade of rollwave changes it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::component::{Component, ONE_WAY, Scope};
use super::timing::Timing;
use crate::fleet::node::{Effect, NOT_READY, UNREACHABLE};
use crate::fleet::stack::{ApiResource, Category, Object};
use crate::fleet::template::FieldError;
use crate::fleet::{Template, text};
use crate::rollout::spec::placeholder::{self, Holes};
use crate::rollout::spec::workload::is_the_users;

pub struct Prepared {
    pub component: Component,
    /// What it does otherwise than its manifest says.
    pub notes: Vec<&'static str>,
}

/// `namespaces` are those that the manifest's objects name. Where a store has one of its own, that stands for them all.
pub fn prepare(
    resource: Arc<ApiResource>,
    mut object: Object,
    values: BTreeMap<String, String>,
    namespaces: &BTreeSet<&str>,
    scope: Scope,
) -> Result<Prepared, FieldError> {
    let category = resource.category;
    check(&object, category)?;
    let mut annotations = object.annotations();
    annotations.retain(|key| key == ONE_WAY || is_the_users(key));
    object.set_annotations(&annotations);
    let mut labels = object.labels();
    labels.retain(is_the_users);
    object.set_labels(&labels);
    object.move_subjects(
        |namespace| scope == Scope::Store && namespaces.contains(namespace),
        placeholder::NAMESPACE,
    );

    let notes = adapt(&mut object, category);
    let mut template = object.take_template(category);
    if let Some(template) = &mut template {
        prepare_template(template, category, &scope).map_err(|error| FieldError {
            field: format!("{}.{}", category.template_path().join("."), error.field),
            cause: error.cause,
        })?;
    }
    let component = Component::new(resource, object, template, values).within(scope);
    Ok(Prepared { component, notes })
}

fn error(field: &str, cause: impl Into<String>) -> FieldError {
    FieldError {
        field: field.to_owned(),
        cause: cause.into(),
    }
}

fn check(object: &Object, category: Category) -> Result<(), FieldError> {
    let mut holes = Holes::default();
    holes.scan(None, object.name());
    if !holes.used.is_empty() {
        return Err(error(
            "metadata.name",
            "take the store detail out: each store has a namespace of its own",
        ));
    }
    if matches!(category, Category::Pod | Category::ReplicaSet) {
        return Err(error(
            "kind",
            "it cannot be updated in place: make it a Deployment, or a Job if it is to end",
        ));
    }
    if let Some(field) = object.stopped_by(category) {
        return Err(error(
            field,
            "remove it, or no store could get past this object",
        ));
    }
    let annotations = object.annotations();
    Timing::read(&annotations)?;
    let field = |key| format!("metadata.annotations[{key}]");
    if Component::read_one_way(&annotations)? && category != Category::Job {
        return Err(error(&field(ONE_WAY), "only a Job can be one-way"));
    }
    // A slip here would let old code back onto new data.
    for (key, _) in annotations.iter().filter(|(key, _)| *key != ONE_WAY) {
        let suggestion = text::suggest(key, [ONE_WAY]);
        if !suggestion.is_empty() {
            return Err(error(
                &field(key),
                format!("there is no such annotation{suggestion}"),
            ));
        }
    }
    Ok(())
}

fn adapt(object: &mut Object, category: Category) -> Vec<&'static str> {
    let mut notes = Vec::new();
    match category {
        Category::Service => object.drop_blank_addresses(),
        // Pods get immutable copies. The object itself must be able to follow its release.
        Category::ConfigMap | Category::Secret => object.set_immutable(false),
        Category::Job if object.drop_time_to_live() => {
            notes.push("has no time to live, so that its outcome is seen");
        }
        _ => {}
    }
    if category == Category::StatefulSet && object.retain_claims() {
        notes.push("keeps its claims, whatever its retention policy says");
    }
    if matches!(category, Category::StatefulSet | Category::DaemonSet) && object.update_every_pod()
    {
        notes.push("replaces all its pods by a rolling update, as the stages now choose where");
    }
    notes
}

fn prepare_template(
    template: &mut Template,
    category: Category,
    scope: &Scope,
) -> Result<(), FieldError> {
    if template.images().is_empty() {
        return Err(error("spec.containers", "it has no containers"));
    }
    let mut sketch = template.clone();
    sketch.edit_strings(&mut |_, text| placeholder::fill_in(text, false, &|_| Some("0")));
    if !sketch.needs("")?.spec.node_name.is_empty() && *scope == Scope::Store {
        return Err(error(
            "spec.nodeName",
            "remove it: rollwave pins each store's pods itself",
        ));
    }
    if template.annotation(ONE_WAY).is_some() {
        return Err(error(
            &format!("metadata.annotations[{ONE_WAY}]"),
            "it belongs on the Job, and not on its pods",
        ));
    }
    let mut labels = template.labels();
    labels.retain(is_the_users);
    template.set_labels(&labels);
    // A store that is a cluster has its control plane with it, so a lost link evicts nothing there.
    if *scope == Scope::Store {
        template.tolerate(NOT_READY, Effect::NoExecute);
        template.tolerate(UNREACHABLE, Effect::NoExecute);
    }
    if category == Category::Job {
        template.keep_failed_pods();
    }
    Ok(())
}
