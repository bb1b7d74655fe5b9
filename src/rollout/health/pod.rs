//! How the pod of a store's admission is doing, and whose fault it is if it is not ready.

use jiff::{SignedDuration, Timestamp};

use super::case::{Case, Terms};
use super::errors::{self, Ending, Error};
use super::exits::{self, News};
use super::interruptions;
use super::observed::LONGEST_LAG;
use super::verdict::{Health, Verdict};
use crate::fleet::Pod;
use crate::fleet::objects::Fingerprint;
use crate::rollout::record::{Crash, Exits, InterruptionKind, Observations, Readiness};
use crate::rollout::spec::later;

/// The pods of one admission.
#[derive(Default)]
pub struct Pods<'a> {
    pub live: Option<&'a Pod>,
    /// Whether `live` is older than the admission, so that what it did before it is first seen is no news.
    pub live_is_older: bool,
    /// Those that a kubelet has ended since the admission.
    pub endings: Vec<Ending>,
    /// Why the API server will not create one.
    pub refusal: Option<&'a str>,
    /// Whether somebody has scaled its Deployment to zero.
    pub is_stopped: bool,
    /// What to say while there is none.
    pub absence: &'a str,
    /// When the control plane found the store without an available pod.
    pub unavailable_since: Option<Timestamp>,
}

/// `Arrived` here means only that the pod is ready. `Starting` and `Doubtful` have yet to be held to the deadline.
pub fn judge(case: &Case, pods: &Pods, seen: &mut Observations) -> Verdict {
    let was_offline = interruptions::note_site(case, pods.live, seen);
    let mut look = Look {
        case,
        terms: case.terms(),
        pods,
        seen,
        was_offline,
    };
    if look.lags_behind_the_record() {
        return look.verdict();
    }
    let news = look.note_pod();
    look.note_interruption(news);
    look.note_crash(news);
    look.note_uptime(news);
    look.verdict()
}

struct Look<'a> {
    case: &'a Case<'a>,
    terms: Terms,
    pods: &'a Pods<'a>,
    seen: &'a mut Observations,
    was_offline: bool,
}

impl Look<'_> {
    fn ready_pod(&self) -> Option<&Pod> {
        let is_believed = interruptions::awaits_report(self.seen, self.case.now).is_none();
        self.pods.live.filter(|pod| pod.ready && is_believed)
    }

    /// Whether somebody has already seen this pod ready, in a later version than this view has.
    fn lags_behind_the_record(&self) -> bool {
        let (Some(pod), Some(known)) = (self.pods.live, self.seen.readiness) else {
            return false;
        };
        let is_the_same_pod = self.seen.pod == Some(Fingerprint::of(&pod.meta.uid));
        let versions = pod.meta.version_number().zip(known.version);
        is_the_same_pod && versions.is_some_and(|(in_view, noted)| in_view < noted)
    }

    /// Follows the pod from one look to the next, and returns what its containers have done meanwhile.
    fn note_pod(&mut self) -> News {
        let Some(pod) = self.pods.live else {
            return News::Nothing;
        };
        let identity = Some(Fingerprint::of(&pod.meta.uid));
        let is_new = std::mem::replace(&mut self.seen.pod, identity) != identity;
        if is_new {
            self.seen.exits = if self.pods.live_is_older {
                exits::count(pod)
            } else {
                Exits::default()
            };
            self.note_down(self.case.now);
        }
        let news = exits::take_news(pod, &mut self.seen.exits);
        let is_reported = is_new || news != News::Nothing || !pod.worked;
        let is_lost = news == News::Lost || exits::is_down_after_a_loss(pod);
        if is_lost || (is_reported && interruptions::is_rebooting(self.seen)) {
            interruptions::note_reboot(self.seen, self.case.now);
        }
        news
    }

    /// Begins or ends a shortage. A reboot ends only once the pod is ready, which `note_uptime` sees to.
    fn note_interruption(&mut self, news: News) {
        let case = self.case;
        let now = case.now;
        if self.ready_pod().is_some() && news == News::Nothing {
            return;
        }
        if interruptions::by_a_person(case.site, self.pods.live).is_some() {
            return interruptions::end(self.seen, now);
        }
        let shortage = interruptions::shortage(
            case,
            self.pods.live,
            !self.pods.endings.is_empty(),
            self.seen,
        )
        .or_else(|| self.ended_by_the_store());
        if let Some(reason) = shortage {
            interruptions::begin(self.seen, InterruptionKind::Shortage, &reason, now);
        } else if !interruptions::is_rebooting(self.seen) {
            interruptions::end(self.seen, now);
        }
    }

    /// Why the kubelet ended the last pod, for as long as no other has been started in its place.
    fn ended_by_the_store(&self) -> Option<String> {
        if self.pods.live.is_some_and(|pod| !pod.containers.is_empty()) {
            return None;
        }
        self.pods.endings.iter().find_map(|ending| match ending {
            Ending::ByTheStore(reason) => Some(reason.clone()),
            _ => None,
        })
    }

    fn note_crash(&mut self, news: News) {
        let Some(reason) = self.find_crash(news) else {
            return;
        };
        let since = self
            .seen
            .crash
            .as_ref()
            .map_or(self.case.now, |earlier| earlier.since);
        self.seen.crash = Some(Crash::new(&reason, since));
    }

    fn find_crash(&self, news: News) -> Option<String> {
        let by_the_release = self.pods.endings.iter().find_map(|ending| match ending {
            Ending::Rejected(reason) | Ending::OverItsLimit(reason) => Some(reason.clone()),
            Ending::ByTheStore(_) => None,
        });
        if by_the_release.is_some() {
            return by_the_release;
        }
        if let Some((reason, due)) = self.interruptions_add_up()
            && due <= self.case.now
            && self.seen.crash.is_none()
        {
            return Some(format!(
                "down for {} in all since its admission, last {reason}",
                self.terms.grace
            ));
        }
        if self.is_excused() {
            return None;
        }
        let pod = self.pods.live?;
        if news == News::Crashed || exits::is_down_after_a_crash(pod) {
            return Some(exits::describe_crash(pod));
        }
        let has_flapped = self
            .seen
            .readiness
            .is_some_and(|known| known.changed != Fingerprint::of_time(pod.since));
        // A pod that is unready while its containers are not has only lost its link.
        let has_lost_readiness = if pod.ready {
            has_flapped
        } else {
            !pod.worked && self.seen.readiness.is_some()
        };
        let is_news = self.terms.must_stay_ready && has_lost_readiness && self.seen.crash.is_none();
        is_news.then(|| "lost readiness during the soak".to_owned())
    }

    /// The interruption that is under way, and when it will count against the release: a release can cause them.
    fn interruptions_add_up(&self) -> Option<(&str, Timestamp)> {
        let interruption = self
            .seen
            .interruption
            .as_ref()
            .filter(|_| self.terms.is_proving)?;
        let left =
            self.terms.grace.get() - SignedDuration::from_secs(self.seen.interrupted_seconds);
        Some((&interruption.reason, later(interruption.since, left)))
    }

    /// Until when a reboot explains a pod that is down. One that is still down after that has some other trouble.
    fn reboot_excuses_until(&self) -> Option<Timestamp> {
        let reboot = self
            .seen
            .interruption
            .as_ref()
            .filter(|_| interruptions::is_rebooting(self.seen))?;
        Some(later(reboot.since, self.terms.grace.get()))
    }

    fn is_excused(&self) -> bool {
        match self.reboot_excuses_until() {
            Some(until) => self.case.now < until,
            None => self.seen.interruption.is_some(),
        }
    }

    fn note_uptime(&mut self, news: News) {
        let now = self.case.now;
        let Some(pod) = self.ready_pod() else {
            return self.note_unready();
        };
        let found = Readiness {
            changed: Fingerprint::of_time(pod.since),
            version: pod.meta.version_number(),
        };
        if news != News::Nothing || self.seen.interruption.is_some() {
            self.note_down(now);
        }
        interruptions::end(self.seen, now);
        let up_since = *self.seen.up_since.get_or_insert(now);
        self.note_readiness(found, up_since);
        self.seen.waiting_since = None;
        self.seen.error_since = None;
        self.seen.drained = false;
        if self.crash_lapses().is_some_and(|lapses| lapses <= now) {
            self.seen.crash = None;
        }
    }

    fn note_readiness(&mut self, found: Readiness, up_since: Timestamp) {
        // The first version is kept, or every change to the pod would rewrite the record.
        let known = self
            .seen
            .readiness
            .filter(|known| known.changed == found.changed);
        let mut readiness = known.unwrap_or(found);
        // The head has no room for a version of every store, and by now no live view needs it.
        if later(up_since, LONGEST_LAG) <= self.case.now {
            readiness.version = None;
        }
        self.seen.readiness = self.terms.must_stay_ready.then_some(readiness);
    }

    fn note_unready(&mut self) {
        let now = self.case.now;
        let has_only_lost_its_link =
            self.pods.live.is_some_and(|pod| pod.worked) && self.seen.interruption.is_none();
        if has_only_lost_its_link {
            self.seen.readiness = None;
            self.seen.waiting_since.get_or_insert(now);
            return;
        }
        // With no driver to see it happen, the control plane's word for when it did is the best that there is.
        let is_plain_relapse =
            !self.was_offline && self.pods.live.is_some() && self.seen.interruption.is_none();
        let since = self
            .pods
            .unavailable_since
            .filter(|since| is_plain_relapse && Some(*since) >= self.seen.up_since);
        self.note_down(since.unwrap_or(now).min(now));
    }

    fn note_down(&mut self, since: Timestamp) {
        self.seen.readiness = None;
        if self.seen.up_since.take().is_some() {
            self.seen.went_down = true;
            self.seen.waiting_since = Some(since);
        }
    }

    /// A crash stands until a retry while the next stage rests on the store, and else until it has long been up.
    fn crash_lapses(&self) -> Option<Timestamp> {
        let up_since = self
            .seen
            .up_since
            .filter(|_| self.seen.crash.is_some() && !self.terms.is_proving)?;
        Some(later(up_since, self.terms.deadline.get()))
    }

    fn verdict(&mut self) -> Verdict {
        let is_ready = self.ready_pod().is_some() || self.lags_behind_the_record();
        let mut verdict = if is_ready {
            Verdict::of(Health::Arrived)
        } else {
            self.judge_unready()
        };
        let is_let_go = is_ready && self.terms.is_waived;
        if let Some(crash) = self.seen.crash.as_ref().filter(|_| !is_let_go) {
            verdict = Verdict::failing(&crash.reason, crash.since);
        }
        let rejection = self.pods.endings.iter().find_map(|ending| match ending {
            Ending::Rejected(reason) if !is_ready => Some(reason.clone()),
            _ => None,
        });
        let due = verdict.due.into_iter().chain(self.crash_lapses()).min();
        Verdict {
            up: is_ready,
            rejection,
            due,
            ..verdict
        }
    }

    fn judge_unready(&mut self) -> Verdict {
        let pod = self.pods.live;
        let now = self.case.now;
        if let Some(reason) = interruptions::by_a_person(self.case.site, pod) {
            // The deadline begins once the node is open again.
            self.seen.drained = true;
            return Verdict::of(Health::Drained(reason));
        }
        if self.pods.is_stopped {
            self.seen.drained = true;
            return Verdict::starting(self.pods.absence);
        }
        if std::mem::take(&mut self.seen.drained) {
            self.seen.waiting_since = Some(now);
        }
        let error = match pod {
            Some(pod) => errors::of_pod(pod),
            None => self.pods.refusal.map(errors::of_refusal),
        };
        if let Some(error) = error.as_ref().filter(|error| !error.may_pass) {
            return Verdict::failing(&error.reason, *self.seen.error_since.get_or_insert(now));
        }
        if let Some(verdict) = self.judge_interruption() {
            return verdict;
        }
        if let Some(error) = error {
            return self.judge_passing(error);
        }
        if pod.is_some_and(|pod| {
            pod.has_its_images() && pod.containers.iter().all(|it| it.waiting().is_none())
        }) {
            self.seen.error_since = None;
        }
        Verdict::starting(pod.map_or(self.pods.absence, Pod::holdup))
    }

    fn judge_interruption(&self) -> Option<Verdict> {
        let interruption = self
            .seen
            .interruption
            .as_ref()
            .filter(|_| self.is_excused())?;
        let reason = interruption.reason.clone();
        let is_reboot = interruptions::is_rebooting(self.seen);
        let health = if is_reboot {
            Health::Rebooting(reason)
        } else {
            Health::Short(reason)
        };
        let counts = self.interruptions_add_up().map(|(_, due)| due);
        let dues = [
            counts,
            self.reboot_excuses_until(),
            interruptions::awaits_report(self.seen, self.case.now),
        ];
        Some(
            dues.into_iter()
                .flatten()
                .fold(Verdict::of(health), Verdict::until),
        )
    }

    fn judge_passing(&mut self, error: Error) -> Verdict {
        let since = *self.seen.error_since.get_or_insert(self.case.now);
        error.verdict(since, self.terms.deadline, self.case.now)
    }
}
