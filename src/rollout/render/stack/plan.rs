//! What one store's objects should hold, as digests.
//!
//! A digest is of an object as it was written and of the details that go into it, and never of what is rendered. That
//! is quick enough for every object of a fleet at every step, and no upgrade of rollwave changes one.

use std::borrow::Cow;

use crate::fleet::ReleaseNumber;
use crate::fleet::stack::{Category, Digest, Marks};
use crate::rollout::spec::placeholder::Detail;
use crate::rollout::spec::stack::{Component, Uses};
use crate::rollout::spec::{Site, Spec, Stack, Variant};

pub struct Plan<'a> {
    pub stack: &'a Stack,
    pub(super) rollout: &'a str,
    pub(super) spec: Cow<'a, Spec>,
    pub(super) site: &'a Site<'a>,
    /// Both are in the order of the stack's components.
    marks: Vec<Marks>,
    contents: Vec<Digest>,
}

impl<'a> Plan<'a> {
    /// It is `None` for a release that is no stack.
    pub fn new(
        rollout: &'a str,
        spec: &'a Spec,
        site: &'a Site<'a>,
        variant: &Variant,
    ) -> Option<Self> {
        let mut plan = Self {
            stack: spec.stack()?,
            rollout,
            spec: Cow::Borrowed(spec),
            site,
            marks: Vec::new(),
            contents: Vec::new(),
        };
        if variant.has_old_details() {
            plan.spec = Cow::Owned(spec.of_variant(site.store(), variant));
        }
        let components = plan.stack.components();
        plan.contents = components
            .iter()
            .map(|it| plan.digest(&it.inner, &[]))
            .collect();
        plan.marks = (0..components.len())
            .map(|at| plan.mark(at, variant))
            .collect();
        Some(plan)
    }

    fn mark(&self, position: usize, variant: &Variant) -> Marks {
        let component = self.component(position);
        let copies = self.copies_used_by(position);
        let keeps_running = component.category().keeps_running();
        let template = match component.category() {
            // Neither a store's details nor its config make a Job run again.
            Category::Job => component.inner.digest,
            category if category.has_pods() => self.digest(&component.inner, &copies),
            _ => Digest::default(),
        };
        Marks {
            object: self.digest(&component.whole, &copies),
            template,
            restart: variant.restart.filter(|_| keeps_running),
        }
    }

    fn digest(&self, part: &Uses, copies: &[Digest]) -> Digest {
        if part.details.is_empty() && copies.is_empty() {
            return part.digest;
        }
        let values: Vec<Option<&str>> = part
            .details
            .iter()
            .map(|detail| self.value(detail))
            .collect();
        Digest::of(&(part.digest, values, copies))
    }

    pub fn value(&self, detail: &Detail) -> Option<&str> {
        self.spec.value(self.site, detail)
    }

    pub fn component(&self, position: usize) -> &'a Component {
        &self.stack.components()[position]
    }

    /// It is empty for a kind that has none.
    pub fn namespace(&self, position: usize) -> &'a str {
        self.component(position)
            .scope
            .namespace_or(self.site.namespace())
    }

    pub fn marks(&self, position: usize) -> Marks {
        self.marks[position]
    }

    /// The digest of the copy of a ConfigMap or a Secret.
    pub fn copy(&self, position: usize) -> Digest {
        self.contents[position]
    }

    pub(super) fn copies_used_by(&self, position: usize) -> Vec<Digest> {
        let used = self.stack.copies_used_by(position).iter();
        used.map(|config| self.copy(*config)).collect()
    }

    /// What one success of a Job is good for: a hook's for its release, and another's for its template.
    pub fn run(&self, position: usize, record_id: &str, release: ReleaseNumber) -> Digest {
        if self.component(position).timing.is_hook {
            return Digest::of(&(record_id, release));
        }
        self.marks[position].template
    }

    /// What tells the store's long-running pods from those of another release.
    pub fn workload_templates(&self) -> Vec<(&'a str, Digest)> {
        let components = self.stack.components().iter().zip(&self.marks);
        components
            .filter(|(component, _)| component.category().keeps_running())
            .map(|(component, marks)| (component.label.as_str(), marks.template))
            .collect()
    }
}
