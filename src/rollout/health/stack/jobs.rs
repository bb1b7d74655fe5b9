//! Following a store's Jobs, whichever admission made them.

use jiff::Timestamp;

use super::finding::{Finding, Judgement};
use crate::fleet::objects::Fingerprint;
use crate::fleet::pod::{ContainerState, ExitKind};
use crate::fleet::stack::{Category, Digest, Edit, JobState, Live, StackWrite};
use crate::fleet::{Pod, ReleaseNumber};
use crate::rollout::health::case::Case;
use crate::rollout::health::deployment::hold_to_deadline;
use crate::rollout::health::observed::LONGEST_LAG;
use crate::rollout::health::stack_objects::StackObjects;
use crate::rollout::health::stack_verdict::{Action, RunningJob};
use crate::rollout::health::verdict::{Health, Verdict};
use crate::rollout::health::{errors, interruptions};
use crate::rollout::record::{Run, RunState};
use crate::rollout::spec::later;
use crate::rollout::spec::stack::{Component, Occasion};

const VANISHED: &str = "it was deleted before its outcome was seen; `retry` runs it again";

pub struct Jobs<'a> {
    case: &'a Case<'a>,
    objects: &'a StackObjects<'a>,
    /// When the store as a whole began to wait.
    waiting_since: Timestamp,
    pub runs: Vec<Run>,
    pub floor: Option<ReleaseNumber>,
    /// Those that have been let go and have not ended.
    active: Vec<(&'a Live, Verdict)>,
    /// Those that an earlier admission left before they could run. They must not start later, unwatched.
    pub abandoned: Vec<&'a Live>,
    /// When a Job that is missing from the view can no longer be put down to lag.
    pub due: Option<Timestamp>,
}

impl<'a> Jobs<'a> {
    pub fn follow(
        case: &'a Case<'a>,
        objects: &'a StackObjects<'a>,
        waiting_since: Timestamp,
    ) -> Self {
        let mut jobs = Self {
            case,
            objects,
            waiting_since,
            runs: case.entry.runs.clone(),
            floor: case.entry.floor,
            active: Vec::new(),
            abandoned: Vec::new(),
            due: None,
        };
        for job in objects.of(Category::Job) {
            jobs.note(job);
        }
        jobs.note_missing();
        jobs
    }

    fn note(&mut self, job: &'a Live) {
        let is_of_this_admission = self.case.written_at(job).is_some();
        match job.job() {
            Some(JobState::Suspended)
                if !is_of_this_admission || !self.case.admission.is_in_flight() =>
            {
                self.abandon(job);
            }
            Some(JobState::Suspended)
                if self.case.entry.rollback_due || self.case.entry.is_held() => {}
            Some(JobState::Suspended) => self.begin_run(job),
            Some(JobState::Active(since)) => {
                let verdict = self.judge_active(job, *since);
                if verdict.is_failing()
                    && !is_of_this_admission
                    && !self.has_a_running_container(job)
                {
                    return self.abandon(job);
                }
                self.begin_run(job);
                self.active.push((job, verdict));
            }
            Some(JobState::Succeeded) => {
                self.begin_run(job);
                self.end_run(job, RunState::Succeeded);
            }
            Some(JobState::Failed(reason)) => {
                let exit = self.newest_pod(job).and_then(describe_exit);
                self.end_run(
                    job,
                    RunState::Failed(exit.unwrap_or_else(|| reason.to_string())),
                );
            }
            None => {}
        }
    }

    fn abandon(&mut self, job: &'a Live) {
        self.runs.retain(|run| !run.is_started_in(&job.meta.uid));
        self.abandoned.push(job);
    }

    /// A Job that the record does not know is taken up too, as after a restore from a backup.
    fn begin_run(&mut self, job: &Live) {
        let name = Fingerprint::of(job.key_in_its_store());
        let stands = |run: &Run| match run.state {
            RunState::Started { .. } => true,
            RunState::Succeeded | RunState::Failed(_) => run.of == job.marks.template,
            RunState::Vanished => {
                run.of == job.marks.template && job.job() == Some(&JobState::Suspended)
            }
        };
        if self.runs_of(name).next().is_some_and(stands) {
            return;
        }
        // Only a new store runs Jobs on its way back, and so must remember more than the last.
        let is_new = self.case.occasion() == Occasion::Install;
        self.runs
            .retain(|run| run.job != name || (is_new && run.state == RunState::Succeeded));
        self.runs.push(Run {
            job: name,
            of: job.marks.template,
            state: RunState::Started {
                uid: Fingerprint::of(&job.meta.uid),
                at: self.case.now,
                error_since: None,
            },
        });
        self.floor = self.floor.max(self.floor_of(job));
    }

    /// The last comes first.
    fn runs_of(&self, job: Fingerprint) -> impl Iterator<Item = &Run> {
        self.runs.iter().rev().filter(move |run| run.job == job)
    }

    fn end_run(&mut self, job: &Live, outcome: RunState) {
        if let Some(run) = self
            .runs
            .iter_mut()
            .find(|run| run.is_started_in(&job.meta.uid))
        {
            run.state = outcome;
        }
    }

    fn floor_of(&self, job: &Live) -> Option<ReleaseNumber> {
        let record = self.case.record;
        let stamp = job
            .stamp
            .as_ref()
            .filter(|stamp| stamp.record == record.id)?;
        let release = record.find_release(stamp.release)?;
        let component = release.spec.stack()?.find(job)?;
        component.is_one_way.then(|| release.age())
    }

    fn note_missing(&mut self) {
        for run in &mut self.runs {
            let RunState::Started { at, .. } = run.state else {
                continue;
            };
            if self
                .objects
                .of(Category::Job)
                .any(|job| run.is_started_in(&job.meta.uid))
            {
                continue;
            }
            let certain = later(at, LONGEST_LAG);
            if certain <= self.case.now {
                run.state = RunState::Vanished;
            } else {
                self.due = Some(certain);
            }
        }
    }

    /// Forgets the Jobs that the store neither has nor is to get.
    pub fn forget_dropped(&mut self) {
        let Case {
            record, admission, ..
        } = *self.case;
        let numbers = [
            Some(record.release.number),
            admission.release,
            admission.previous,
        ];
        let releases = numbers
            .into_iter()
            .flatten()
            .filter_map(|number| record.find_release(number));
        let planned = releases
            .filter_map(|release| release.spec.stack())
            .flat_map(|stack| stack.of(Category::Job));
        let mut names: Vec<Fingerprint> = planned
            .map(|job| Fingerprint::of(job.scope.qualify(&job.name)))
            .collect();
        names.extend(
            self.objects
                .of(Category::Job)
                .map(|job| Fingerprint::of(job.key_in_its_store())),
        );
        self.runs.retain(|run| names.contains(&run.job));
    }

    /// A new admission waits for it.
    pub fn still_running(&self) -> Option<RunningJob> {
        let can_yet_end = |(job, verdict): &&(&Live, Verdict)| {
            !verdict.is_failing() || self.has_a_running_container(job)
        };
        let (job, verdict) = self.active.iter().find(can_yet_end)?;
        Some(RunningJob {
            title: job.title(),
            is_overdue: verdict.is_failing(),
        })
    }

    /// How a Job of the admission stands. `wanted` is what its success must be good for, and `create` makes it.
    pub fn find(
        &self,
        job: &Component,
        wanted: Digest,
        has_its_turn: bool,
        create: Action,
    ) -> Finding<'a> {
        let live = self.objects.find(job);
        let name = Fingerprint::of(job.scope.qualify(&job.name));
        let last = self.runs_of(name).next();
        let own = last.filter(|run| run.of == wanted);
        let has_done_it = |run: &Run| run.of == wanted && run.state == RunState::Succeeded;
        let has_done_it_before =
            !self.case.is_on_the_current_release() && self.runs_of(name).any(has_done_it);
        if own.is_some_and(has_done_it) || has_done_it_before {
            return Verdict::arrived().into();
        }
        if !self.case.runs_jobs() || (own.is_none() && last.is_some() && self.is_as_before(job)) {
            return Finding::Skipped;
        }
        if let Some(run) = own {
            return self.find_begun(run, live, has_its_turn);
        }
        if let Some(earlier) = self
            .objects
            .find_existing(job)
            .filter(|_| has_its_turn && self.case.entry.adopted)
        {
            return self.make_way(earlier);
        }
        let Some(live) = live.filter(|_| has_its_turn) else {
            return if has_its_turn {
                Finding::Due(create)
            } else {
                Finding::Unwritten
            };
        };
        match self.verdict_on(live) {
            Some(verdict) => verdict.clone().about("its last run").into(),
            None => Finding::Due(Action::Write(StackWrite::to(live, Edit::DeleteUnchanged))),
        }
    }

    /// A Job that was there before the rollout has the name that the release's needs.
    fn make_way(&self, earlier: &Live) -> Finding<'a> {
        if matches!(earlier.job(), Some(JobState::Active(_))) {
            let waiting = Verdict::starting("a Job of this name still runs from before");
            return hold_to_deadline(self.case, waiting, self.waiting_since).into();
        }
        Finding::Due(Action::Write(StackWrite::to(
            earlier,
            Edit::DeleteUnchanged,
        )))
    }

    fn find_begun(&self, run: &Run, live: Option<&'a Live>, has_its_turn: bool) -> Finding<'a> {
        let started = live.filter(|live| run.is_started_in(&live.meta.uid));
        let verdict = match (&run.state, started) {
            (RunState::Failed(reason), _) => Verdict::failing(reason, self.waiting_since),
            (RunState::Vanished, _) => Verdict::failing(VANISHED, self.waiting_since),
            (_, None) => Verdict::of(Health::Doubtful("it is not to be seen".to_owned())),
            (_, Some(live)) => match self.verdict_on(live) {
                Some(verdict) => verdict.clone(),
                None if has_its_turn => {
                    return Finding::Due(Action::Write(StackWrite::to(live, Edit::Start)));
                }
                None => return Finding::Unwritten,
            },
        };
        Finding::Judged(Box::new(Judgement {
            verdict,
            pod: live.and_then(|live| self.newest_pod(live)),
            ..Judgement::default()
        }))
    }

    /// Whether it is no hook, and the release that the store ran has the same template. A rollback may have come
    /// between the two, and a later template's run with it.
    fn is_as_before(&self, job: &Component) -> bool {
        let before = self
            .case
            .admission
            .previous
            .and_then(|number| self.case.record.find_release(number));
        let earlier = before.and_then(|release| release.spec.stack()?.counterpart(job));
        !job.timing.is_hook
            && earlier.is_some_and(|it| !it.timing.is_hook && it.inner.digest == job.inner.digest)
    }

    fn verdict_on(&self, job: &Live) -> Option<&Verdict> {
        let found = self
            .active
            .iter()
            .find(|(active, _)| active.meta.uid == job.meta.uid);
        found.map(|(_, verdict)| verdict)
    }

    fn judge_active(&mut self, job: &Live, since: Option<Timestamp>) -> Verdict {
        let case = self.case;
        if !case.observed.is_online() {
            return Verdict::of(Health::Offline);
        }
        let pod = self.newest_pod(job);
        let live = pod.filter(|pod| pod.is_live());
        if let Some(reason) = interruptions::by_a_person(case.site, live) {
            return Verdict::of(Health::Drained(reason));
        }
        let error = live.and_then(errors::of_pod);
        let error_since = self.note_error(job, error.is_some());
        let verdict = match (error, pod) {
            (Some(error), _) => {
                error.verdict(error_since, case.record.settings().deadline, case.now)
            }
            (None, Some(pod)) => match describe_exit(pod).filter(|_| pod.ended) {
                Some(exit) => Verdict::of(Health::Doubtful(exit)),
                None if self.has_a_running_container(job) => Verdict::starting("running"),
                None => Verdict::starting(&self.with_kept_event(pod.holdup())),
            },
            (None, None) => Verdict::starting(&self.with_kept_event("no pod yet")),
        };
        let since = since.unwrap_or(job.meta.created);
        hold_to_deadline(case, verdict, since.max(self.waiting_since))
    }

    /// Only an Event names a volume or an account that is missing, and a driver keeps that one in a log's place.
    fn with_kept_event(&self, holdup: &str) -> String {
        let failure = self.case.entry.failure.as_ref();
        match failure.and_then(|failure| failure.kept_event()) {
            Some(event) => format!("{holdup}: {event}"),
            None => holdup.to_owned(),
        }
    }

    /// Returns since when the Job has had an error.
    fn note_error(&mut self, job: &Live, has_an_error: bool) -> Timestamp {
        let now = self.case.now;
        let run = self
            .runs
            .iter_mut()
            .find(|run| run.is_started_in(&job.meta.uid));
        let Some(Run {
            state: RunState::Started { error_since, .. },
            ..
        }) = run
        else {
            // It has been given up, and its patience with it.
            return job.meta.created;
        };
        *error_since = error_since.or(Some(now)).filter(|_| has_an_error);
        error_since.unwrap_or(now)
    }

    fn pods_of(&self, job: &Live) -> impl Iterator<Item = &'a Pod> {
        self.case
            .observed
            .pods
            .iter()
            .copied()
            .filter(|pod| pod.is_owned_by(&job.meta))
    }

    fn newest_pod(&self, job: &Live) -> Option<&'a Pod> {
        self.pods_of(job)
            .max_by_key(|pod| (pod.meta.created, !pod.ended))
    }

    fn has_a_running_container(&self, job: &Live) -> bool {
        let mut containers = self
            .pods_of(job)
            .filter(|pod| !pod.ended)
            .flat_map(|pod| &pod.containers);
        containers.any(|container| container.state == ContainerState::Running)
    }
}

/// Such as `exit 1`. It is `None` for a pod that has not failed.
fn describe_exit(pod: &Pod) -> Option<String> {
    if let Some(cause) = &pod.end_cause {
        return Some(cause.reason.clone());
    }
    pod.containers
        .iter()
        .find_map(|container| match container.state {
            ContainerState::Exited(exit) if exit.kind == ExitKind::OutOfMemory => {
                Some("OOMKilled".to_owned())
            }
            ContainerState::Exited(exit) if exit.code != 0 => Some(format!("exit {}", exit.code)),
            _ => None,
        })
}
