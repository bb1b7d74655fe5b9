use super::*;
use crate::ops::{Error, Role};
use crate::rollout::engine;
use crate::rollout::record::Record;

#[tokio::test(start_paused = true)]
async fn no_single_key_changes_the_cluster() {
    let mut rig = Rig::new(planned(20)).await;
    for key in (' '..='~').chain(['\n', '\t']) {
        rig.press(&format!("{key}\x1b\x1b")).await;
    }
    assert!(rig.committed().is_empty());
}

#[tokio::test(start_paused = true)]
async fn each_key_makes_the_intent_of_its_command_line_twin() {
    let mut world = planned(20);
    promote(&mut world, Stage(1));
    demo::drive(&mut world).unwrap();
    let record = demo::record(&world).unwrap().unwrap();
    let last = &record
        .stores
        .iter()
        .find(|entry| entry.wave == record.last_stage)
        .unwrap()
        .name;
    let stores = || names(&[last]);
    for (keys, intent) in [
        (
            "p",
            Intent::Promote {
                target: Target::Stage(Stage(2)),
                force: false,
            },
        ),
        (
            " p",
            Intent::Promote {
                target: Target::Stores(stores()),
                force: false,
            },
        ),
        ("u", Intent::RollBack(stores())),
        (" U", Intent::RollBackRelease),
        ("b", Intent::Pause),
        ("x", Intent::Hold(stores())),
        (
            "m2\n",
            Intent::Move {
                stores: stores(),
                wave: Stage(2),
            },
        ),
    ] {
        let mut world = world.clone();
        if keys == "u" {
            demo::request(
                &mut world,
                Intent::Promote {
                    target: Target::Stores(stores()),
                    force: false,
                },
            )
            .unwrap();
        }
        let mut rig = Rig::new(world).await;
        rig.press(&format!("/{last}\n{keys}y")).await;
        assert_eq!(
            rig.committed()
                .iter()
                .map(|it| &it.request.intent)
                .collect::<Vec<_>>(),
            [&intent]
        );
    }
    demo::request(&mut world, Intent::Pause).unwrap();
    demo::request(&mut world, Intent::Hold(stores())).unwrap();
    let mut rig = Rig::new(world).await;
    rig.press(&format!("/{last}\nxyby")).await;
    let intents: Vec<_> = rig
        .committed()
        .iter()
        .map(|it| it.request.intent.clone())
        .collect();
    assert_eq!(
        intents,
        [
            Intent::Unhold(Some(stores())),
            Intent::Resume { force: false }
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn above_a_hundred_stores_only_their_number_confirms() {
    let mut rig = Rig::new(FLEET.clone()).await;
    assert!(rig.press("py\n90\n9000\n").await.committed().is_empty());
    assert_eq!(
        rig.press("900\n").await.committed()[0].effect.stores.len(),
        900
    );
    assert_eq!(
        rig.press("Uy").await.committed()[1].effect.stores.len(),
        100
    );
}

#[tokio::test(start_paused = true)]
async fn a_paste_confirms_nothing() {
    let mut rig = Rig::new(FLEET.clone()).await;
    for (key, pasted) in [("U", "y"), ("p", "900\n"), ("", "Uy")] {
        rig.press(key).await.send(&Event::Paste(pasted.to_owned()));
        rig.press("\n\x1b").await;
    }
    assert!(rig.committed().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_dialog_that_has_not_been_seen_cannot_be_confirmed() {
    let mut rig = Rig::new(planned(20)).await;
    "py".chars().for_each(|key| rig.send(&event(key)));
    rig.app.receive(rig.jobs.reply().await.unwrap());
    rig.send(&event('y'));
    rig.app.resize(Size::new(40, 6));
    rig.shows("Too small to confirm");
    assert!(rig.press("y").await.committed().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_answer_to_a_cancelled_key_opens_no_dialog() {
    let mut rig = Rig::new(planned(20)).await;
    "p\x1b".chars().for_each(|key| rig.send(&event(key)));
    rig.app.receive(rig.jobs.reply().await.unwrap());
    assert!(matches!(rig.app.mode, Mode::Grid));
}

#[tokio::test(start_paused = true)]
async fn a_dialog_names_the_marks_that_the_filter_hides() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("/0003\n /0007\n x")
        .await
        .shows("store-0003, store-0007");
    rig.shows("1 marked store that the filter hides");
}

#[tokio::test(start_paused = true)]
async fn promotion_is_refused_at_a_closed_gate_on_a_stale_view_and_when_read_only() {
    let mut world = planned(20);
    promote(&mut world, Stage(1));
    let mut rig = Rig::new(world).await;
    rig.shows("Work is waiting for a driver");
    rig.press("p")
        .await
        .shows("the gate is closed: stage 1 has not settled");
    rig.lose_the_link();
    rig.press("p").await.shows("not live");
    rig.app.place.read_only = true;
    rig.press("D").await.shows("the context demo is read-only");
    assert!(rig.press("y").await.asked.is_empty());
}

#[tokio::test(start_paused = true)]
async fn it_drives_only_once_a_change_is_saved_and_then_asks_before_quitting() {
    let mut rig = Rig::new(planned(20)).await;
    assert_eq!(rig.press("py").await.app.role, None);
    rig.save().await;
    rig.app.receive(Reply::Role(Role::Driving));
    rig.press("q").await.shows("driving unfinished work");
    assert!(matches!(
        rig.asked.last(),
        Some(Command::Run(Job::Drive(Some(_))))
    ));
    assert!(matches!(
        rig.press("y").await.asked.last(),
        Some(Command::Quit)
    ));
}

#[tokio::test(start_paused = true)]
async fn a_change_that_failed_stays_on_screen_and_starts_no_driver() {
    let mut rig = Rig::new(planned(20)).await;
    let proposal = Box::new(rig.press("py").await.committed()[0].clone());
    rig.app.receive(Reply::Committed(
        proposal,
        Err(Error::invalid("the quota is used up")),
    ));
    rig.press("jj").await.shows("the quota is used up");
    assert_eq!(rig.app.role, None);
}

#[tokio::test(start_paused = true)]
async fn a_refused_form_keeps_what_was_typed() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("spos:2\tnowhere.yaml\n")
        .await
        .shows("nowhere.yaml: no such file");
    rig.shows("image         pos:2");
}

fn hourly() -> PolicyPatch {
    PolicyPatch {
        every: "1h".parse().ok(),
        ..PolicyPatch::default()
    }
}

/// Supersedes the release from the form, and returns the record that the yes asks to write.
async fn start_from_form(world: World, form_says: &str, confirmation_says: &str) -> Record {
    let mut rig = Rig::new(world).await;
    rig.press("spos:3\t\t\t\t ").await.shows(form_says);
    rig.press("\n").await.shows(confirmation_says);
    rig.press("y").await;
    rig.committed()[0].next.clone().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_start_says_that_an_inherited_schedule_promotes_stage_1_at_once() {
    let form = "Starting it promotes stage 1 at once";
    let confirmation = "stage 1   is promoted as soon as you confirm";
    let next = start_from_form(started_with(hourly()), form, confirmation).await;
    assert_eq!(next.stage, Stage(1));
}

#[tokio::test(start_paused = true)]
async fn a_start_says_that_stage_1_waits_if_it_has_no_schedule_or_needs_an_approval() {
    let approved_by_hand = PolicyPatch {
        approve: vec!["1".parse().unwrap()],
        ..hourly()
    };
    for policy in [PolicyPatch::default(), approved_by_hand] {
        let form = "No store gets the release until you promote it.";
        let confirmation = "stage 1   waits until you promote it";
        let next = start_from_form(started_with(policy), form, confirmation).await;
        assert_eq!(next.stage, Stage(0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_start_says_that_updating_stores_go_back() {
    let mut world = started_with(hourly());
    let stored = demo::record(&world).unwrap().unwrap();
    let step = engine::step(&stored, &world.fleet, &Default::default(), world.now);
    demo::store(&mut world, step.next.unwrap()).unwrap();

    let form = "Stores that are still updating may go back";
    let confirmation = "1 store still to be taken back from an earlier release";
    let next = start_from_form(world, form, confirmation).await;
    assert!(next.stores.iter().any(|entry| entry.rollback_due));
}
