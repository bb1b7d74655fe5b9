//! From what the judge says that a stack needs to the writes for it.

use jiff::Timestamp;

use crate::fleet::objects::Restraint;
use crate::fleet::stack::{Category, Edit, OthersFields, StackWrite};
use crate::fleet::{ReleaseNumber, Serial, Stamp, Write, labels};
use crate::rollout::health::{Action, Index, Observed, Sight};
use crate::rollout::record::{Admission, Entry, Pull, Record};
use crate::rollout::render::stack::{self as render, Plan};
use crate::rollout::spec::{Site, Unfit, Variant};

/// One store of a stack, with its latest admission.
pub struct StackWriter<'a> {
    /// The record as it is stored. `record` is that one once it has caught up.
    stored: &'a Record,
    record: &'a Record,
    pub entry: &'a Entry,
    pub admission: &'a Admission,
    site: &'a Site<'a>,
    now: Timestamp,
}

impl<'a> StackWriter<'a> {
    /// It is `None` for a store that is gone, or was never admitted.
    pub fn new(
        stored: &'a Record,
        record: &'a Record,
        entry: &'a Entry,
        observed: &'a Observed,
        now: Timestamp,
    ) -> Option<Self> {
        Some(Self {
            stored,
            record,
            entry,
            admission: entry.admission.as_ref()?,
            site: observed.site.as_ref()?,
            now,
        })
    }

    /// The same as `writes`, after the namespaces that are missing.
    pub fn deliver(&self, actions: &[Action]) -> Result<Vec<Write>, Unfit> {
        let writes_an_object = actions
            .iter()
            .any(|action| !matches!(action, Action::Write(_)));
        let Some(plan) = self.plan().filter(|_| writes_an_object) else {
            return self.writes(actions);
        };
        let mut first = Vec::new();
        let mut is_missing = false;
        for name in plan.stack.namespaces(self.site.namespace()) {
            match namespace(self.record, self.site, name) {
                Namespace::Unknown => return Ok(Vec::new()),
                Namespace::Missing(create) => {
                    is_missing = true;
                    first.extend(
                        self.write_of_a_namespace(&plan, name, actions)?
                            .or(Some(create)),
                    );
                }
                Namespace::Outdated(relabel) if !self.admission.is_rollback => first.push(relabel),
                Namespace::Outdated(_) | Namespace::There => {}
            }
        }
        if !is_missing {
            first.extend(self.writes(actions)?);
        }
        Ok(first)
    }

    /// The write of a Namespace that is itself one of the stack's objects.
    fn write_of_a_namespace(
        &self,
        plan: &Plan,
        name: &str,
        actions: &[Action],
    ) -> Result<Option<Write>, Unfit> {
        let own = plan
            .stack
            .of(Category::Namespace)
            .find(|it| *it.name == *name);
        let own = own.and_then(|it| plan.stack.position_of(it));
        let is_its = |action: &&Action| matches!(action, Action::Apply { position, .. } if Some(*position) == own);
        let its: Vec<Action> = actions.iter().filter(is_its).cloned().collect();
        Ok(self.writes(&its)?.pop())
    }

    fn plan(&self) -> Option<Plan<'a>> {
        let release = self.record.find_release(self.admission.release?)?;
        Plan::new(
            &self.record.name,
            &release.spec,
            self.site,
            &self.admission.variant,
        )
    }

    pub fn writes(&self, actions: &[Action]) -> Result<Vec<Write>, Unfit> {
        if actions.is_empty() {
            return Ok(Vec::new());
        }
        let stamp = self
            .admission
            .release
            .map(|number| stamp(self.record, number, self.admission.serial, self.now));
        let planned = self.plan().zip(stamp);
        let mut writes = Vec::new();
        for action in actions {
            let write = match (action, &planned) {
                (Action::Write(write), _) if self.may_send(write) => write.clone(),
                (Action::Write(_), _) | (_, None) => continue,
                (action, Some((plan, stamp))) => self.render(action, plan, stamp)?,
            };
            writes.push(write.into());
        }
        Ok(writes)
    }

    /// A Job is let go only once its run is stored, and deleted only once its outcome is.
    fn may_send(&self, write: &StackWrite) -> bool {
        let (Category::Job, Some(job)) = (write.resource.category, &write.over) else {
            return true;
        };
        let stored = self.stored.stores.find(&self.entry.name);
        let is_on_record =
            stored.is_some_and(|entry| entry.runs.iter().any(|run| run.is_started_in(&job.uid)));
        let removes_the_stack = self.admission.release.is_none();
        if write.edit == Edit::Start {
            is_on_record
        } else {
            !is_on_record || removes_the_stack
        }
    }

    fn render(&self, action: &Action, plan: &Plan, stamp: &Stamp) -> Result<StackWrite, Unfit> {
        let render = |position| {
            plan.render(position, self.admission.method)
                .map(|it| it.stamped(stamp))
        };
        Ok(match action {
            Action::Write(write) => write.clone(),
            Action::CreateCopy(position) => {
                plan.render_copy(*position)?.stamped(stamp).into_create()
            }
            Action::Apply {
                position,
                over,
                others,
            } => {
                let mut rendered = render(*position)?;
                if rendered.resource.category == Category::Job {
                    // A create has no precondition, so the Job waits until its uid is on record.
                    rendered.object.suspend();
                    let mut marks = plan.marks(*position);
                    marks.template = plan.run(*position, &self.record.id, stamp.release);
                    rendered.annotate(|annotations| marks.write(annotations));
                }
                rendered.into_write(over.clone(), *others)
            }
            Action::Gate {
                position,
                over,
                reason,
            } => {
                let mut rendered = render(*position)?;
                rendered
                    .template
                    .iter_mut()
                    .for_each(|template| template.add_scheduling_gate());
                rendered
                    .annotate(|annotations| Restraint::Gated(reason.clone()).write(annotations));
                rendered.into_write(Some(over.clone()), OthersFields::Keep)
            }
        })
    }
}

fn stamp(record: &Record, release: ReleaseNumber, serial: Serial, now: Timestamp) -> Stamp {
    Stamp {
        record: record.id.clone(),
        release,
        serial,
        generation: 0,
        at: now,
    }
}

enum Namespace {
    /// The namespaces have yet to be loaded.
    Unknown,
    Missing(Write),
    /// The rollout made it, and its own namespace has since got other Pod Security labels.
    Outdated(Write),
    There,
}

fn namespace(record: &Record, site: &Site, name: &str) -> Namespace {
    let namespaces = &site.fleet().namespaces;
    if namespaces.gap().is_some() {
        return Namespace::Unknown;
    }
    let write = |over| {
        render::namespace(&record.name, site, name)
            .into_write(over, OthersFields::Keep)
            .into()
    };
    let Some(found) = namespaces.get(name) else {
        return Namespace::Missing(write(None));
    };
    let own = &found.meta.labels;
    let is_own = own.get(labels::ROLLOUT) == Some(&record.name)
        && own.get(labels::HOME) == Some(site.home());
    if is_own && !own.includes(&render::pod_security(site)) {
        return Namespace::Outdated(write(Some(found.meta.seen())));
    }
    Namespace::There
}

/// The next writes towards the pod that pulls a stack's images: the namespace, the pull secrets, and then the pod.
pub fn pull(
    record: &Record,
    pull: &Pull,
    observed: &Observed,
    index: &Index,
    now: Timestamp,
) -> Option<Vec<Write>> {
    let site = observed.site.as_ref()?;
    let objects = observed
        .stack
        .as_ref()
        .filter(|_| observed.sight == Sight::Clear)?;
    let mut missing = record.pull_pods(pull, site);
    missing.retain(|(name, _)| index.pull_pod(name).is_none());
    if missing.is_empty() {
        return None;
    }
    let plan = Plan::new(
        &record.name,
        &record.find_release(pull.release)?.spec,
        site,
        &Variant::default(),
    )?;
    match namespace(record, site, plan.pull_namespace()) {
        Namespace::Unknown => return None,
        Namespace::Missing(create) => return Some(vec![create]),
        Namespace::Outdated(_) | Namespace::There => {}
    }
    let stamp = stamp(record, pull.release, Serial::default(), now);
    let mut writes = Vec::new();
    for secret in plan.pull_secrets() {
        if !objects.has_copy(&plan, secret) {
            writes.push(
                plan.render_copy(secret)
                    .ok()?
                    .stamped(&stamp)
                    .into_create()
                    .into(),
            );
        }
    }
    if writes.is_empty() {
        for (name, node) in missing {
            let pod = plan.render_pull_pod(&name, node, record.settings().deadline);
            writes.push(pod.into_create().into());
        }
    }
    Some(writes)
}
