//! From what the judge says that a stack needs to the writes for it.

use jiff::Timestamp;

use crate::fleet::objects::Restraint;
use crate::fleet::stack::{Category, Edit, StackWrite};
use crate::fleet::{Fleet, ReleaseNumber, Serial, Stamp, Write, labels};
use crate::rollout::health::{Action, Index, Observed};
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

    /// The same as `writes`, after the store's namespace if it is missing.
    pub fn deliver(&self, actions: &[Action], fleet: &Fleet) -> Result<Vec<Write>, Unfit> {
        let writes_an_object = actions
            .iter()
            .any(|action| !matches!(action, Action::Write(_)));
        match namespace(self.record, self.site, fleet) {
            Namespace::Unknown | Namespace::Missing(_) if !writes_an_object => self.writes(actions),
            Namespace::Unknown => Ok(Vec::new()),
            Namespace::Missing(create) => Ok(vec![create]),
            Namespace::Outdated(relabel) if !self.admission.is_rollback => {
                Ok([vec![relabel], self.writes(actions)?].concat())
            }
            Namespace::Outdated(_) | Namespace::There => self.writes(actions),
        }
    }

    pub fn writes(&self, actions: &[Action]) -> Result<Vec<Write>, Unfit> {
        if actions.is_empty() {
            return Ok(Vec::new());
        }
        let release = self
            .admission
            .release
            .and_then(|number| self.record.find_release(number));
        let plan = release.and_then(|it| {
            Plan::new(
                &self.record.name,
                &it.spec,
                self.site,
                &self.admission.variant,
            )
        });
        let planned = plan
            .as_ref()
            .zip(release.map(|it| stamp(self.record, it.number, self.admission.serial, self.now)));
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
            Action::CreateCopy(position) => plan
                .render_copy(*position)?
                .stamped(stamp)
                .into_write(None, false),
            Action::Apply {
                position,
                over,
                undoes_edits,
            } => {
                let mut rendered = render(*position)?;
                if rendered.resource.category == Category::Job {
                    // A create has no precondition, so the Job waits until its uid is on record.
                    rendered.object.suspend();
                    let mut marks = plan.marks(*position);
                    marks.template = plan.run(*position, &self.record.id, stamp.release);
                    rendered.annotate(|annotations| marks.write(annotations));
                }
                rendered.into_write(over.clone(), *undoes_edits)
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
                rendered.into_write(Some(over.clone()), false)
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

fn namespace(record: &Record, site: &Site, fleet: &Fleet) -> Namespace {
    if fleet.namespaces.gap().is_some() {
        return Namespace::Unknown;
    }
    let write = |over| {
        render::namespace(&record.name, site, fleet)
            .into_write(over, false)
            .into()
    };
    let Some(found) = fleet.namespaces.get(site.namespace()) else {
        return Namespace::Missing(write(None));
    };
    let own = &found.meta.labels;
    let is_own = own.get(labels::ROLLOUT) == Some(&record.name)
        && own.get(labels::HOME) == Some(site.home());
    if is_own && !own.includes(&render::pod_security(site.home(), fleet)) {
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
    let objects = observed.stack.as_ref()?;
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
    match namespace(record, site, index.fleet) {
        Namespace::Unknown => return None,
        Namespace::Missing(create) => return Some(vec![create]),
        Namespace::Outdated(_) | Namespace::There => {}
    }
    let stamp = stamp(record, pull.release, Serial::default(), now);
    let mut writes = Vec::new();
    for secret in plan.pull_secrets() {
        if !objects.has_copy(plan.copy(secret)) {
            writes.push(
                plan.render_copy(secret)
                    .ok()?
                    .stamped(&stamp)
                    .into_write(None, false)
                    .into(),
            );
        }
    }
    if writes.is_empty() {
        for (name, node) in missing {
            let pod = plan.render_pull_pod(&name, node, record.settings().deadline);
            writes.push(pod.into_write(None, false).into());
        }
    }
    Some(writes)
}
