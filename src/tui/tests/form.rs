use std::path::Path;

use insta::assert_snapshot;

use super::*;
use crate::ops::rollout_file;
use crate::rollout::spec::Settings;

/// Goes on to a field with tab, as a person would.
async fn go_to<'a>(rig: &'a mut Rig, field: &str) -> &'a mut Rig {
    for _ in 0..100 {
        if rig.screen().contains(&format!("▸ {field} ")) {
            return rig;
        }
        rig.press("\t").await;
    }
    panic!("the form has no field {field}\n{}", rig.screen())
}

/// Its current release, 3, has a soak and two windows.
async fn with_a_policy() -> Rig {
    let mut rig = Rig::new(planned(20)).await;
    go_to(rig.press("spos:2").await, "replace")
        .await
        .press(" ")
        .await;
    go_to(&mut rig, "soak").await.press("1h").await;
    go_to(&mut rig, "window").await;
    rig.press("01:00-05:00\tSat 22:00-23:00\ny")
        .await
        .save()
        .await;
    rig
}

fn settings(rig: &Rig) -> Settings {
    rig.app.status().unwrap().record.settings().clone()
}

#[tokio::test(start_paused = true)]
async fn the_form_has_every_setting_within_sight_on_80_by_24() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("s").await;
    for value in Settings::default().values() {
        go_to(&mut rig, value.flag).await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_form_shows_what_is_inherited_and_changes_only_what_is_typed() {
    let mut rig = with_a_policy().await;
    let mut expected = settings(&rig);
    assert_eq!(expected.policy.windows.len(), 2);
    rig.press("s")
        .await
        .shows("It inherits soak 1h; window 01:00-05:00, Sat");
    rig.shows("pos:2  inherited");
    rig.shows("1,10,100,all  default");

    go_to(rig.press("pos:3").await, "replace")
        .await
        .press(" ")
        .await;
    go_to(&mut rig, "max-failed").await.press("5").await;
    go_to(&mut rig, "approve").await.press("2, 3").await;
    go_to(&mut rig, "soak").await.shows("1h  inherited");
    rig.press("off\ny").await.save().await;
    expected.max_failed = "5".parse().unwrap();
    expected.policy.approve = vec![Stage(2), Stage(3)];
    expected.policy.soak = None;
    assert_eq!(settings(&rig), expected);
}

#[tokio::test(start_paused = true)]
async fn an_inherited_list_can_be_taken_over_and_added_to() {
    let mut rig = with_a_policy().await;
    go_to(rig.press("s").await, "replace")
        .await
        .press(" ")
        .await;
    go_to(&mut rig, "window")
        .await
        .send(&Event::Key(KeyCode::Right.into()));
    rig.press("\t\t12:00-13:00\ny").await.save().await;
    let windows: Vec<_> = settings(&rig)
        .policy
        .windows
        .iter()
        .map(ToString::to_string)
        .collect();
    assert_eq!(windows, ["01:00-05:00", "Sat 22:00-23:00", "12:00-13:00"]);
}

#[tokio::test(start_paused = true)]
async fn the_review_shows_the_image_the_settings_and_the_diff_and_esc_returns_to_the_form() {
    let mut rig = Rig::new(planned(20)).await;
    rig.press("sregistry.example.com/retail/pos:1.5.1").await;
    go_to(&mut rig, "replace").await.press(" ").await;
    go_to(&mut rig, "soak").await.press("1h\n").await;
    rig.shows("pos:1.5.0 → pos:1.5.1");
    rig.shows("soak off → 1h");
    rig.shows("image: registry.example.com/retail/pos:1.5.1");
    assert_snapshot!("review", rig.screen());
    rig.press("\x1b").await.shows("▸ soak          1h");
}

#[tokio::test(start_paused = true)]
async fn a_bad_value_is_named_and_gets_the_focus() {
    let mut rig = Rig::new(planned(20)).await;
    go_to(rig.press("s").await, "soak")
        .await
        .press("long")
        .await;
    go_to(&mut rig, "image").await.press("\n").await;
    rig.shows("soak: `long` is not a duration");
    rig.shows("▸ soak");
}

#[tokio::test(start_paused = true)]
async fn a_hotfix_begins_with_the_failed_stores_even_if_they_were_held_or_else_with_the_marked() {
    let first_wave = |rig: &Rig| {
        rig.app
            .status()
            .unwrap()
            .names(|store| store.wave == Stage(1))
    };
    let mut rig = Rig::new(HALTED.clone()).await;
    let failed = rig.app.failed_stores();
    rig.press("xy").await.save().await;
    rig.press("F")
        .await
        .shows("It reaches 1 held store only once x has lifted the hold.");
    assert_snapshot!("hotfix", rig.screen());
    rig.press("pos:fix\ny").await.save().await;
    assert_eq!(first_wave(&rig), failed);

    let marked = rig.press("G h ").await.app.board.marked();
    rig.press("Fpos:fix2\ny").await.save().await;
    assert_eq!(first_wave(&rig), marked);
    let mut rig = Rig::new(planned(20)).await;
    rig.press("F").await.shows("no store has failed");
}

/// Writes the current release as a rollout file with one more line, and returns its path.
fn export(rig: &Rig, folder: &Path, line: &str) -> String {
    let (_, files) = rollout_file::export(&rig.app.status().unwrap().record).unwrap();
    for file in files {
        std::fs::write(folder.join(file.name), file.text).unwrap();
    }
    let path = folder.join("rollout.yaml");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(
        &path,
        text.replace("spec:\n", &format!("spec:\n  {line}\n")),
    )
    .unwrap();
    path.display().to_string()
}

#[tokio::test(start_paused = true)]
async fn a_rollout_file_is_applied_from_the_form_and_a_new_policy_makes_no_release() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(planned(20)).await;
    let path = export(&rig, folder.path(), "soak: 2h");
    go_to(rig.press("sx").await, "apply")
        .await
        .press(&path)
        .await
        .lacks("inherited");
    rig.press("\n")
        .await
        .shows("image: it cannot go with a rollout file");
    rig.send(&Event::Key(KeyCode::Backspace.into()));
    rig.press("\n").await.shows("soak off → 2h");
    rig.lacks("waits until you promote it");
    rig.press("y").await.save().await;
    assert_eq!(rig.app.status().unwrap().record.release.number.0, 2);
    assert_eq!(settings(&rig).policy.soak, "2h".parse().ok());

    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, text.replace("name: pos", "name: scale")).unwrap();
    go_to(rig.press("s").await, "apply")
        .await
        .press(&format!("{path}\n"))
        .await;
    rig.shows("that file is for the rollout scale, and not for pos");
}

#[tokio::test(start_paused = true)]
async fn a_file_that_was_rolled_back_is_applied_only_with_the_tick_for_again() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(FLEET.clone()).await;
    let path = export(&rig, folder.path(), "");
    rig.press("Uy").await.save().await;
    go_to(rig.press("s").await, "apply")
        .await
        .press(&format!("{path}\n"))
        .await;
    assert!(matches!(&rig.app.mode, Mode::Form(form) if form.error.is_some()));
    go_to(&mut rig, "again")
        .await
        .press(" \n")
        .await
        .shows("Start release 3 of pos");
}

#[tokio::test(start_paused = true)]
async fn the_form_drops_a_column_and_reads_a_wave_from_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    };
    let inventory = file("stores.csv", "node,password\nstore-0001,hunter2\n");
    let wave = file("first", "store-0002\n");
    let mut rig = Rig::new(World::new(3, 1, NOON)).await;
    rig.press(&format!("still\ttill:1\t\t{inventory}\n"))
        .await
        .shows("password");
    go_to(rig.press("\x1b").await, "wave")
        .await
        .press(&format!("1=@{wave}"))
        .await;
    go_to(&mut rig, "drop-column")
        .await
        .press("password\ny")
        .await
        .save()
        .await;
    let status = rig.app.status().unwrap();
    assert_eq!(
        status
            .record
            .release
            .spec
            .inventory
            .cell("store-0001", "password"),
        None
    );
    assert_eq!(
        status.names(|store| store.wave == Stage(1)),
        names(&["store-0002"])
    );
}
