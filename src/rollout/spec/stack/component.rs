//! One object of a stack, before any store's details are filled in.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::timing::Timing;
use crate::fleet::stack::{ApiResource, Category, ClaimRequest, Digest, Live, Object};
use crate::fleet::template::{FieldError, Reference};
use crate::fleet::{Labels, Pod, Template, labels};
use crate::rollout::spec::names;
use crate::rollout::spec::placeholder::{self, Detail, Holes};

/// An annotation on a Job that old code cannot follow.
pub const ONE_WAY: &str = "rollwave.dev/one-way";
/// An annotation on a Secret that `--copy` took from the rollout's namespace.
pub const COPIED_FROM: &str = "rollwave.dev/copied-from";

/// Where in its store an object goes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Into the namespace that the store has to itself.
    #[default]
    Store,
    /// In a store that is a cluster, into this one. It is empty for a kind that has none.
    Namespace(Arc<str>),
}

impl Scope {
    pub fn holds(&self, namespace: &str) -> bool {
        self.namespace_or(namespace) == namespace
    }

    pub fn namespace_or<'a>(&'a self, of_the_store: &'a str) -> &'a str {
        match self {
            Self::Store => of_the_store,
            Self::Namespace(namespace) => namespace,
        }
    }

    /// Puts the namespace before a name, where a store has several.
    pub fn qualify(&self, name: &str) -> String {
        match self {
            Self::Store => name.to_owned(),
            Self::Namespace(namespace) => format!("{namespace}/{name}"),
        }
    }
}

/// All but the first five fields follow from those.
#[derive(Clone, Debug, PartialEq)]
pub struct Component {
    pub scope: Scope,
    pub resource: Arc<ApiResource>,
    /// It lacks its pod template, and a Secret its data.
    pub object: Object,
    pub template: Option<Template>,
    /// A Secret's values. Each is made of hidden values and store details.
    pub values: BTreeMap<String, String>,
    pub name: Arc<str>,
    pub kind: Arc<str>,
    /// What its pods are labelled with.
    pub label: String,
    pub timing: Timing,
    pub is_one_way: bool,
    pub replicas: u32,
    pub min_ready_seconds: i64,
    pub references: Vec<Reference>,
    pub claims: Vec<ClaimRequest>,
    pub whole: Uses,
    /// The part that pods see: a workload's template, or the data of a ConfigMap or a Secret.
    pub inner: Uses,
}

/// A part of an object as it was written, and the store details that go into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Uses {
    pub digest: Digest,
    pub details: Vec<Detail>,
}

impl Uses {
    fn of(part: &impl Serialize, holes: Holes) -> Self {
        Self {
            digest: Digest::of(part),
            details: holes.used.into_iter().collect(),
        }
    }
}

impl Component {
    /// `object` lacks its template. An annotation that cannot be read counts as none: `start` has refused those.
    pub fn new(
        resource: Arc<ApiResource>,
        object: Object,
        template: Option<Template>,
        values: BTreeMap<String, String>,
    ) -> Self {
        let annotations = object.annotations();
        let mut timing = Timing::read(&annotations).unwrap_or(Timing::PLAIN);
        if resource.category != Category::Job {
            timing = timing.on_every_occasion();
        }
        let content = object.content();
        let inner = match &template {
            Some(template) => Uses::of(template, holes_in(None, Some(template), &values, "")),
            None => Uses::of(
                &(&content, &values),
                holes_in(Some(&content), None, &values, ""),
            ),
        };
        let all_holes = holes_in(Some(&object), template.as_ref(), &values, "");
        Self {
            scope: Scope::Store,
            name: object.name().into(),
            kind: resource.kind.as_str().into(),
            label: names::component_label(&resource.kind, object.name()),
            timing,
            is_one_way: Self::read_one_way(&annotations).unwrap_or(true),
            replicas: object.replicas(),
            min_ready_seconds: object.min_ready_seconds(),
            references: template
                .as_ref()
                .map(Template::references)
                .unwrap_or_default(),
            claims: object.claims(resource.category),
            whole: Uses::of(&(&object, &template, &values), all_holes),
            inner,
            resource,
            object,
            template,
            values,
        }
    }

    pub fn read_one_way(annotations: &Labels) -> Result<bool, FieldError> {
        match annotations.get(ONE_WAY) {
            None | Some("false") => Ok(false),
            Some("true") => Ok(true),
            Some(other) => Err(FieldError {
                field: format!("metadata.annotations[{ONE_WAY}]"),
                cause: format!("`{other}` is neither \"true\" nor \"false\""),
            }),
        }
    }

    pub fn with_template(&self, template: Template) -> Self {
        Self::new(
            Arc::clone(&self.resource),
            self.object.clone(),
            Some(template),
            self.values.clone(),
        )
        .within(self.scope.clone())
    }

    pub fn within(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    pub fn category(&self) -> Category {
        self.resource.category
    }

    /// Such as `Job/migrate`.
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    /// One of its fields as an error names it, so that its line can be found.
    pub fn field(&self, path: &str) -> String {
        format!("{} {path}", self.title())
    }

    pub fn template_field(&self, path: &str) -> String {
        self.field(&format!(
            "{}.{path}",
            self.category().template_path().join(".")
        ))
    }

    /// Whether it is the object with this kind and this name, in this namespace of its store.
    pub fn is(&self, resource: &ApiResource, namespace: &str, name: &str) -> bool {
        self.resource.is_same_kind(resource) && *self.name == *name && self.scope.holds(namespace)
    }

    /// Whether the two stand for one object, as in two releases.
    pub fn is_the_same_as(&self, other: &Self) -> bool {
        self.is(&other.resource, other.scope.namespace_or(""), &other.name)
    }

    pub fn describes(&self, live: &Live) -> bool {
        self.is(&live.resource, &live.meta.namespace, &live.meta.name)
    }

    pub fn has_pod(&self, pod: &Pod) -> bool {
        pod.meta.labels.get(labels::COMPONENT) == Some(&self.label)
            && self.scope.holds(&pod.meta.namespace)
    }

    /// Its title, with its namespace where a store has several.
    pub fn full_title(&self) -> String {
        match self.scope.namespace_or("") {
            "" => self.title(),
            namespace => format!("{} in {namespace}", self.title()),
        }
    }

    pub fn is_copied_in(&self) -> bool {
        self.object.annotations().get(COPIED_FROM).is_some()
    }

    /// Whether its pods keep data in a claim.
    pub fn has_a_claim(&self) -> bool {
        let mounts_one = self
            .references
            .iter()
            .any(|reference| reference.volume.is_some());
        self.template.is_some() && (mounts_one || !self.claims.is_empty())
    }

    /// The object as a manifest would have it, with a Secret's values hidden.
    pub fn as_written(&self) -> Object {
        let mut object = self.object.clone();
        if let Some(template) = &self.template {
            object.set_template(self.category(), template);
        }
        object.set_data(&self.values);
        if !self.scope.namespace_or("").is_empty() {
            object.set_namespace(self.scope.namespace_or(""));
        }
        object
    }

    /// The same with a store's details.
    pub fn as_filled<'a>(&self, value: &dyn Fn(&Detail) -> Option<&'a str>) -> Object {
        let mut object = self.as_written();
        object
            .edit_strings(&mut |spot, text| placeholder::fill_in(text, spot.is_expanded(), value));
        object
    }

    pub fn holes(&self) -> Holes {
        holes_in(
            Some(&self.as_written()),
            None,
            &BTreeMap::new(),
            &self.field(""),
        )
    }

    /// For a Secret, whose labels and annotations are as plain as any.
    pub(super) fn names_in_metadata(&self, detail: &Detail) -> bool {
        holes_in(Some(&self.object), None, &BTreeMap::new(), "")
            .used
            .contains(detail)
    }

    /// The object and its template, with a store's details.
    pub fn filled<'a>(
        &self,
        value: &dyn Fn(&Detail) -> Option<&'a str>,
    ) -> (Object, Option<Template>) {
        let mut object = self.object.clone();
        if !self.whole.details.is_empty() {
            object.edit_strings(&mut |spot, text| {
                placeholder::fill_in(text, spot.is_expanded(), value)
            });
        }
        (object, self.filled_template(value))
    }

    pub fn filled_template<'a>(
        &self,
        value: &dyn Fn(&Detail) -> Option<&'a str>,
    ) -> Option<Template> {
        let mut template = self.template.clone()?;
        if !self.inner.details.is_empty() {
            template.edit_strings(&mut |spot, text| {
                placeholder::fill_in(text, spot.is_expanded(), value)
            });
        }
        Some(template)
    }
}

fn holes_in(
    object: Option<&Object>,
    template: Option<&Template>,
    values: &BTreeMap<String, String>,
    prefix: &str,
) -> Holes {
    let mut holes = Holes::default();
    if let Some(mut object) = object.cloned() {
        object.edit_strings(&mut |spot, text| {
            holes.scan(Some(&format!("{prefix}{}", spot.field)), text)
        });
    }
    if let Some(mut template) = template.cloned() {
        template.edit_strings(&mut |_, text| holes.scan(None, text));
    }
    for text in values.values() {
        holes.scan(None, text);
    }
    holes
}
