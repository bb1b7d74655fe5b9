//! Returning the release, or some stores, to their baselines.

use super::{Edit, Effect, Rejection};
use crate::fleet::text;
use crate::rollout::Name;
use crate::rollout::record::{Course, Entry, Method};
use crate::rollout::release::Outcome;

impl Edit<'_> {
    pub(super) fn roll_back_release(&mut self) -> Effect {
        let number = self.survey.record.release.number;
        if self.survey.record.release.outcome == Outcome::RolledBack {
            // Asking again gives refused rollbacks another try.
            self.next
                .stores
                .iter_mut()
                .filter(|entry| entry.course == Course::RolledBack)
                .for_each(|entry| entry.recall(entry.standing));
            return Effect::new(format!("Release {number} is already rolled back"), Vec::new());
        }
        (self.next.release.outcome, self.next.goal, self.next.brake) = (Outcome::RolledBack, None, None);
        let mut effect = self.send_back(&self.all(|entry, _| entry.admitted), true);
        effect.title = format!("Roll back release {number}");
        let fallback = self.next.newest_complete().cloned();
        for entry in self.next.stores.iter_mut().filter(|entry| !entry.admitted && entry.standing == Some(number)) {
            let covered =
                |node| fallback.as_ref().filter(|release| release.covers(node, &self.survey.record.namespace));
            let newest = self.fleet.nodes.get(&entry.name).and_then(covered).map(|release| release.number);
            entry.standing = entry.order.as_ref().map_or(newest, |order| order.aim);
        }
        let superseded = |entry: &Entry| {
            entry.standing.and_then(|n| self.next.find_release(n)).is_some_and(|r| r.outcome == Outcome::Superseded)
        };
        let stranded = self.all(|entry, _| !entry.admitted && superseded(entry));
        effect.note(&self.names(&stranded, |_| true), "left on a superseded release, to roll back by name");
        effect
    }

    pub(super) fn roll_back_stores(&mut self, names: &[Name]) -> Result<Effect, Rejection> {
        let chosen = self.among(names, |_, _| true)?;
        let mut effect = self.send_back(&chosen, false);
        effect.title = format!("Roll back {}", text::count(effect.stores.len(), "store"));
        if !effect.stores.is_empty() {
            let number = self.next.release.number;
            effect.notes.push(format!("they stay off release {number} until they are promoted by name"));
        }
        Ok(effect)
    }

    /// When the whole release goes, a held store is skipped only until its hold is lifted.
    fn send_back(&mut self, chosen: &[usize], whole: bool) -> Effect {
        let record = &self.survey.record;
        let (mut sent, mut held, mut unknown, mut removed, mut gap) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &at in chosen {
            let (entry, name) = (&mut self.next.stores[at], record.stores[at].name.clone());
            let baseline = record.baseline(entry);
            let on_its_way = entry.order.as_ref().and_then(|order| order.aim).filter(|aim| {
                !entry.admitted && record.find_release(*aim).is_some_and(|release| release.outcome == Outcome::Complete)
            });
            if entry.inherited && baseline.is_none() {
                unknown.push(name);
                continue;
            }
            if entry.held {
                held.push(name.clone());
            }
            if entry.held && !whole {
                continue;
            }
            let untouched =
                entry.order.is_none().then_some(entry.standing).flatten().filter(|n| *n != record.release.number);
            entry.course = Course::RolledBack;
            entry.recall(on_its_way.or(untouched).or(baseline));
            if !entry.held {
                let kills = entry.order.as_ref().is_some_and(|order| order.method == Method::KillFirst);
                match (entry.recalled, entry.standing) {
                    (true, None) => removed.push(name.clone()),
                    (true, Some(_)) if kills && self.survey.stores[at].running.is_some() => gap.push(name.clone()),
                    _ => {}
                }
                sent.push(at);
            }
        }
        let mut effect = Effect::new(String::new(), self.names(&sent, |_| true));
        let baselines: std::collections::BTreeSet<_> =
            sent.iter().map(|at| &self.next.stores[*at]).filter(|e| e.recalled).filter_map(|e| e.standing).collect();
        for release in baselines.into_iter().filter_map(|number| record.find_release(number)) {
            let going = sent
                .iter()
                .map(|at| &self.next.stores[*at])
                .filter(|e| e.recalled && e.standing == Some(release.number))
                .count();
            let image = release.image_against(Some(&record.release));
            effect.notes.push(format!("{} back to release {}, {image}", text::count(going, "store"), release.number));
        }
        effect.warn(&removed, "with no baseline, where this REMOVES the workload");
        effect.warn(&gap, "with a gap, as the new pod must stop first");
        effect.warn(&unknown, "skipped, as what ran there before is not on record");
        effect
            .note(&held, if whole { "held, and so skipped until the hold is lifted" } else { "held, and so skipped" });
        effect.note(&self.names(&sent, |store| !store.online), "offline, to finish on return");
        effect
    }
}
