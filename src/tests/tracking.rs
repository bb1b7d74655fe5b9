//! That a change to one store is judged by itself. `tracker/cross_check.rs` compares each result with a full judgement,
//! here and in every seeded run.

use jiff::{SignedDuration, Timestamp};

use crate::demo::{self, Content, Scene};
use crate::fleet::node::{Effect, Taint};
use crate::fleet::spec::PodTerm;
use crate::fleet::{Change, Event, Meta, Pod, labels};
use crate::rollout::engine::{self, Evidence, Inputs, State, Survey, Tracker};
use crate::rollout::intent::{Intent, Target};
use crate::rollout::record::{Course, Record};
use crate::rollout::spec::Stage;
use crate::sim::World;

struct Followed {
    world: World,
    stored: Record,
    tracker: Tracker,
}

impl Followed {
    /// The first two waves have the release.
    fn new(content: Content) -> Self {
        let scene = Scene {
            stores: 150,
            seed: 1,
            content,
        };
        let mut world = scene.build(Timestamp::UNIX_EPOCH).unwrap();
        let stored = force_stage(&mut world, Stage(2));
        let mut followed = Self {
            world,
            stored,
            tracker: Tracker::default(),
        };
        followed.survey();
        followed.survey();
        followed.tracker.full_judgements = 0;
        followed
    }

    fn store_of_wave(&self, wave: usize) -> String {
        let is_it = |entry: &&_| self.is_online_in(entry, Stage(wave));
        self.stored
            .stores
            .iter()
            .find(is_it)
            .unwrap()
            .name
            .to_string()
    }

    fn is_online_in(&self, entry: &crate::rollout::record::Entry, wave: Stage) -> bool {
        entry.wave == wave && self.world.fleet.nodes.get(&entry.name).unwrap().ready
    }

    /// It is equal to that of a full judgement, in a release build too.
    fn survey(&mut self) -> Survey {
        self.world
            .advance_to(self.world.now + SignedDuration::from_secs(5));
        let (stored, fleet, now) = (&self.stored, &self.world.fleet, self.world.now);
        let evidence = &Evidence::default();
        let (survey, _) = self.tracker.survey_and_step(Inputs {
            stored,
            fleet,
            evidence,
            now,
        });
        assert!(survey == engine::catch_up(stored, fleet, evidence, now));
        survey
    }

    fn state_of(&mut self, store: &str) -> State {
        self.survey().store(store).unwrap().state
    }
}

#[test]
fn a_link_a_taint_a_reboot_or_a_neighbour_has_only_its_own_store_judged() {
    for content in [Content::OneWorkload, Content::Stack] {
        let mut it = Followed::new(content);
        let (updated, waiting) = (it.store_of_wave(2), it.store_of_wave(4));

        it.world.set_online(&waiting, false);
        assert_eq!(it.state_of(&waiting), State::Offline);
        it.world.set_online(&waiting, true);
        assert_eq!(it.state_of(&waiting), State::Waiting);
        it.world.set_squatter(&waiting, true);
        // The stack asks for no room.
        assert_eq!(
            it.state_of(&waiting) == State::Blocked,
            content == Content::OneWorkload
        );
        it.world.set_squatter(&waiting, false);
        it.world
            .edit_node(&waiting, |node| node.taints.push(closed()));
        assert_eq!(it.state_of(&waiting), State::Blocked);
        it.world.cut_power(&updated);
        it.survey();
        it.world
            .advance_to(it.world.now + SignedDuration::from_mins(1));
        assert_eq!(it.state_of(&updated), State::Updated);

        assert_eq!(it.tracker.full_judgements, 0);
    }
}

#[test]
fn a_window_that_opens_or_closes_has_only_the_queue_judged() {
    let mut it = Followed::new(Content::OneWorkload);
    let queued = it.store_of_wave(4);
    let position = it.stored.stores.position(&queued).unwrap();
    it.stored.stores.at_mut(position).course = Course::ByName;
    it.stored.release.spec.settings.policy.windows = vec!["12:00-13:00".parse().unwrap()];
    let mut opens = |minute| {
        it.world
            .advance_to(Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute));
        let until = it.survey().store(&queued).unwrap().until;
        let hour = until.map(|until| until.as_second() / 3600);
        (hour, it.tracker.full_judgements)
    };
    // The new policy has every store judged, once.
    assert_eq!(opens(11 * 60), (Some(12), 1));
    assert_eq!(opens(12 * 60), (None, 1));
    assert_eq!(opens(13 * 60), (Some(36), 1));
}

#[test]
fn a_halt_a_new_store_or_a_pod_that_repels_across_a_zone_has_every_store_judged() {
    let mut it = Followed::new(Content::OneWorkload);
    let waiting = it.store_of_wave(4);
    let term = PodTerm {
        label_selector: Some("app=pos".parse().unwrap()),
        topology_key: labels::ZONE.to_owned(),
        ..PodTerm::default()
    };
    let rival = Pod {
        meta: Meta {
            uid: "rival".into(),
            namespace: "retail".into(),
            ..Meta::default()
        },
        node: Some(waiting.into()),
        repels: [term].into(),
        ..Pod::default()
    };
    it.world.fleet.apply(Event::Neighbour(Change::Put(rival)));
    assert!(it.survey().count(State::Blocked) > 20);
    assert_eq!(it.tracker.full_judgements, 1);

    // It still bears on a store that is judged by itself.
    let blocked = it
        .survey()
        .names(|store| store.state == State::Blocked)
        .pop()
        .unwrap();
    it.world
        .edit_node(&blocked, |node| node.labels.set("note", "new"));
    assert_eq!(it.state_of(&blocked), State::Blocked);
    assert_eq!(it.tracker.full_judgements, 1);

    let mut joined = Followed::new(Content::OneWorkload);
    joined.world.open_store(151);
    assert_eq!(joined.survey().stores.len(), 151);

    let mut halted = Followed::new(Content::OneWorkload);
    halted
        .world
        .set_crashing(&halted.store_of_wave(2), "1.5.0", true);
    assert!(halted.survey().record.is_halted());
}

/// Drives the demo's release to the end of this stage, and returns its record.
pub fn force_stage(world: &mut World, stage: Stage) -> Record {
    let target = Target::Stage(stage);
    demo::request(
        world,
        Intent::Promote {
            target,
            force: true,
        },
    )
    .unwrap();
    demo::drive(world).unwrap();
    demo::record(world).unwrap().unwrap()
}

pub fn closed() -> Taint {
    Taint {
        key: "closed".to_owned(),
        value: String::new(),
        effect: Effect::NoSchedule,
    }
}
