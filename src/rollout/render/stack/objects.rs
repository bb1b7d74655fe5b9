//! Rendering one object of a plan.

use std::sync::Arc;

use super::plan::Plan;
use crate::fleet::objects::{CONFIGS, Seen};
use crate::fleet::stack::{
    ApiResource, Category, Digest, Edit, Marks, Object, OthersFields, SecretValues, StackWrite,
};
use crate::fleet::template::{FieldError, Referent};
use crate::fleet::{ClusterId, Labels, Stamp, Template, labels};
use crate::placement::overlap;
use crate::rollout::render::config_map::copy_name;
use crate::rollout::render::deployment::check_labels;
use crate::rollout::spec::stack::Component;
use crate::rollout::spec::{Method, Strategy, Unfit, names};

/// One object for one store. It has no stamp yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    pub cluster: Option<Arc<ClusterId>>,
    pub resource: Arc<ApiResource>,
    pub namespace: String,
    /// It lacks its pod template, and a Secret its data.
    pub object: Object,
    pub template: Option<Template>,
    pub values: SecretValues,
}

impl Rendered {
    pub fn title(&self) -> String {
        format!("{}/{}", self.resource.kind, self.object.name())
    }

    pub fn annotate(&mut self, edit: impl FnOnce(&mut Labels)) {
        let mut annotations = self.object.annotations();
        edit(&mut annotations);
        self.object.set_annotations(&annotations);
    }

    pub fn stamped(mut self, stamp: &Stamp) -> Self {
        self.annotate(|annotations| stamp.write(annotations));
        self
    }

    /// The whole object, for people. A Secret's values are no base64, so that kubectl cannot apply it by mistake.
    pub fn shown(&self) -> Object {
        let mut object = self.without_values();
        let hidden = self
            .values
            .keys()
            .map(|key| (key.clone(), "(hidden)".to_owned()));
        object.set_data(&hidden.collect());
        object
    }

    pub fn into_create(self) -> StackWrite {
        self.into_write(None, OthersFields::Keep)
    }

    /// Without `over` it creates the object.
    pub fn into_write(self, over: Option<Seen>, others: OthersFields) -> StackWrite {
        StackWrite {
            name: self.object.name().to_owned(),
            edit: Edit::Apply {
                object: self.without_values(),
                values: self.values,
                others,
            },
            cluster: self.cluster,
            resource: self.resource,
            namespace: self.namespace,
            over,
        }
    }

    fn without_values(&self) -> Object {
        let mut object = self.object.clone();
        if let Some(template) = &self.template {
            object.set_template(self.resource.category, template);
        }
        if !self.namespace.is_empty() {
            object.set_namespace(&self.namespace);
        }
        object
    }
}

impl Plan<'_> {
    /// The copies, and then each object under its own name.
    pub fn render_all(&self, method: Method) -> Result<Vec<Rendered>, Unfit> {
        let copies = self
            .stack
            .copied()
            .map(|position| self.render_copy(position));
        let objects =
            (0..self.stack.components().len()).map(|position| self.render(position, method));
        copies.chain(objects).collect()
    }

    pub fn render(&self, position: usize, method: Method) -> Result<Rendered, Unfit> {
        let component = self.component(position);
        let marks = self.marks(position);
        let mut rendered = self.fill(position)?;
        if let Some(template) = &mut rendered.template {
            self.fit_template(template, position)?;
        }
        match component.category() {
            Category::Deployment => {
                let must_stop_first = self.must_stop_first(&rendered, method);
                rendered.object.settle_strategy(must_stop_first);
            }
            // The templates cannot change, so with labels in them no StatefulSet could be adopted.
            Category::StatefulSet if self.site.cluster().is_none() => {
                rendered.object.label_claim_templates(&self.own_labels())
            }
            _ => {}
        }
        let copies: Vec<String> = self
            .copies_used_by(position)
            .iter()
            .map(Digest::to_string)
            .collect();
        rendered.annotate(|annotations| {
            marks.write(annotations);
            if !copies.is_empty() {
                annotations.set(CONFIGS, &copies.join(","));
            }
        });
        Ok(rendered)
    }

    /// The immutable copy of a ConfigMap or a Secret, which keeps an old pod its old config.
    pub fn render_copy(&self, position: usize) -> Result<Rendered, Unfit> {
        let mut copy = self.fill(position)?;
        copy.object = copy.object.content();
        copy.object.set_name(&self.copy_name(position));
        copy.object.set_immutable(true);
        let mut own = self.own_labels();
        own.set(labels::COPY, "true");
        copy.object.set_labels(&own);
        let marks = Marks {
            object: self.copy(position),
            ..Marks::default()
        };
        copy.annotate(|annotations| marks.write(annotations));
        Ok(copy)
    }

    pub(super) fn copy_name(&self, position: usize) -> String {
        copy_name(
            &self.component(position).name,
            &self.copy(position).to_string(),
        )
    }

    pub(super) fn own_labels(&self) -> Labels {
        names::of_stack(self.rollout, self.site.home(), self.site.store())
    }

    fn fill(&self, position: usize) -> Result<Rendered, Unfit> {
        let component = self.component(position);
        self.spec.check_details(self.site)?;
        let (mut object, template) = component.filled(&|detail| self.value(detail));
        let mut all_labels = object.labels();
        all_labels.set_all(&self.own_labels());
        check_labels(&all_labels).map_err(|error| in_component(component, error))?;
        object.set_labels(&all_labels);
        Ok(Rendered {
            resource: Arc::clone(&component.resource),
            cluster: self.site.cluster_id(),
            namespace: self.namespace(position).to_owned(),
            object,
            template,
            values: self.secret_values(position),
        })
    }

    fn fit_template(&self, template: &mut Template, position: usize) -> Result<(), Unfit> {
        let component = self.component(position);
        let mut pod_labels = template.labels();
        pod_labels.set_all(&self.own_labels());
        pod_labels.set(labels::COMPONENT, &component.label);
        pod_labels.set(labels::TEMPLATE, &self.marks(position).pod_label());
        check_labels(&pod_labels).map_err(|error| in_component(component, error))?;
        template.set_labels(&pod_labels);
        self.site.pin(template);
        for &config in self.stack.copies_used_by(position) {
            let original = self.component(config);
            let is_a_secret = original.category() == Category::Secret;
            let referent = if is_a_secret {
                Referent::Secret
            } else {
                Referent::ConfigMap
            };
            template.edit_references(referent, &mut |name| {
                if **name == *original.name {
                    *name = self.copy_name(config);
                }
            });
        }
        Ok(())
    }

    fn must_stop_first(&self, deployment: &Rendered, method: Method) -> bool {
        let needs = deployment
            .template
            .as_ref()
            .and_then(|template| template.needs("").ok());
        let cannot_overlap = needs.is_some_and(|needs| overlap::forbidden_by(&needs).is_some());
        let is_left_to_rollwave = self.spec.settings.strategy == Strategy::Auto;
        method == Method::KillFirst || (cannot_overlap && is_left_to_rollwave)
    }
}

fn in_component(component: &Component, error: FieldError) -> Unfit {
    Unfit::Invalid(FieldError {
        field: component.field(&error.field),
        cause: error.cause,
    })
}
