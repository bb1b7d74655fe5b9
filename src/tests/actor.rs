//! A process that looks at the cluster through lagging watches, and whose writes land late or never.

use std::collections::VecDeque;

use fastrand::Rng;
use jiff::Timestamp;

use crate::demo::ROLLOUT;
use crate::fleet::{Fleet, Write};
use crate::rollout::settings::Settings;
use crate::rollout::{self, Evidence, Record, Refusal, Request, Task, codec, names};

/// The cluster's last few states, oldest first. Each watch is somewhere among them.
#[derive(Default)]
pub struct Past {
    states: VecDeque<Fleet>,
    dropped: usize,
}

impl Past {
    const KEPT: usize = 4;

    pub fn push(&mut self, fleet: &Fleet) {
        self.states.push_back(fleet.clone());
        if self.states.len() > Self::KEPT {
            self.states.pop_front();
            self.dropped += 1;
        }
    }

    /// Every watch has caught up.
    pub fn settle(&mut self, fleet: &Fleet) {
        self.dropped += std::mem::take(&mut self.states).len();
        self.push(fleet);
    }

    fn read(&self, cursor: &mut usize, random: &mut Rng) -> &Fleet {
        let newest = self.dropped + self.states.len() - 1;
        *cursor = if random.u8(..4) == 0 {
            random.usize(self.dropped.max(*cursor)..=newest)
        } else {
            newest
        };
        &self.states[*cursor - self.dropped]
    }
}

#[derive(Default)]
pub struct Actor {
    cursors: [usize; 5],
    known: Option<Record>,
    pub refusals: Vec<Refusal>,
    /// Chunks and then their head, which must land in this order.
    pub record_writes: VecDeque<Write>,
    pub tasks: Vec<Task>,
    pub asleep_until: Timestamp,
    /// Breaks a rule on purpose, to show that the oracle notices.
    pub sabotage: Option<fn(&mut Settings)>,
}

impl Actor {
    pub fn look(&mut self, past: &Past, random: &mut Rng) -> (Fleet, Option<Record>) {
        let [nodes, deployments, sets, pods, records] = self
            .cursors
            .each_mut()
            .map(|cursor| past.read(cursor, random));
        let view = Fleet {
            nodes: nodes.nodes.clone(),
            deployments: deployments.deployments.clone(),
            replica_sets: sets.replica_sets.clone(),
            pods: pods.pods.clone(),
            ..records.clone()
        };
        let head = view.records.get(&names::head(ROLLOUT));
        self.known =
            head.map(|head| codec::decode(head, &view.records, self.known.as_ref()).unwrap());
        (view, self.known.clone())
    }

    pub fn is_idle(&self) -> bool {
        self.record_writes.is_empty() && self.tasks.is_empty()
    }

    /// Plans as a driver, and returns when it wants to look again.
    pub fn drive(&mut self, past: &Past, random: &mut Rng, now: Timestamp) -> Option<Timestamp> {
        let (view, record) = self.look(past, random);
        let mut record = record?;
        let true_settings = record.settings().clone();
        if let Some(mislead) = self.sabotage {
            mislead(&mut record.release.settings);
        }
        let evidence = Evidence {
            refusals: std::mem::take(&mut self.refusals),
            findings: None,
        };
        let mut plan = rollout::plan(&record, &view, &evidence, now);
        plan.next
            .iter_mut()
            .for_each(|next| next.release.settings = true_settings.clone());
        self.tasks = plan.writes;
        plan.next
            .into_iter()
            .for_each(|next| self.store(next, &view, now));
        plan.wake
    }

    /// Works out a request as an operator's command does, and returns whether it changes anything.
    pub fn ask(&mut self, view: &Fleet, request: &Request, now: Timestamp) -> bool {
        let next = rollout::apply(self.known.as_ref(), view, request, now)
            .ok()
            .and_then(|applied| applied.next);
        next.map(|next| self.store(next, view, now)).is_some()
    }

    fn store(&mut self, next: Record, view: &Fleet, now: Timestamp) {
        let over = view
            .records
            .get(&names::head(ROLLOUT))
            .map(|head| head.meta.seen());
        let encoded = codec::encode(next, now).unwrap();
        self.record_writes = encoded.chunks.into_iter().map(Write::Chunk).collect();
        self.record_writes.push_back(Write::Head {
            blob: encoded.head,
            over,
        });
    }
}
