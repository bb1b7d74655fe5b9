//! A closer look at a store, other programs, and the handover.

use std::ffi::OsString;

use super::*;
use crate::ops::report;
use crate::tui::program::Program;

fn lent(rig: &Rig) -> Vec<&Program> {
    let asked = rig.asked.iter();
    asked
        .filter_map(|asked| match asked {
            Command::Lend(program) => Some(&**program),
            _ => None,
        })
        .collect()
}

/// It passes for a real cluster, and what it would run is never run.
async fn as_if_real(commands: &str) -> Rig {
    let mut rig = Rig::new(planned(20)).await;
    rig.app.place.simulated = false;
    rig.app.host.contexts = vec!["demo".to_owned()];
    rig.app.config = config(commands);
    rig.press("/0001\n").await;
    rig
}

#[tokio::test(start_paused = true)]
async fn a_stores_yaml_and_events_open_from_its_page_and_esc_returns_there() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.press("\ny")
        .await
        .until_it_shows("kind: Deployment")
        .await;
    rig.press("\t").await.until_it_shows("kind: Pod").await;
    rig.press("\t\t").await.until_it_shows("kind: Node").await;
    rig.press("\x1be").await.until_it_shows("Pod BackOff").await;
    rig.lacks("New pod");
    rig.press("\x1b").await.shows("New pod");
    assert!(matches!(rig.press("\x1b").await.app.mode, Mode::Grid));
}

#[tokio::test(start_paused = true)]
async fn the_logs_of_the_marked_stores_are_shown_together_each_line_with_its_store() {
    let mut rig = Rig::new(FLEET.clone()).await;
    rig.press(" g L").await;
    rig.until_it_shows("store-1000  fatal: cannot open").await;
    rig.until_it_shows("store-0005  ready for the tills").await;
    rig.shows("Logs of 2 stores");
    rig.press("\x1bzL")
        .await
        .shows("Logs of the first 50 of 200 stores");
}

#[tokio::test(start_paused = true)]
async fn a_shell_has_the_consoles_own_kubeconfig_context_and_impersonation() {
    let mut rig = as_if_real("").await;
    rig.app.host.kubeconfig = Some("/etc/my config".into());
    rig.app.host.impersonation.user = Some("ann".to_owned());
    rig.app.host.impersonation.groups = vec!["sre".to_owned()];
    let pod = format!("pod/{}", rig.press("!").await.app.pods()[0].meta.name);
    let expected = [
        "--kubeconfig=/etc/my config",
        "--context=demo",
        "--namespace=retail",
        "--as=ann",
        "--as-group=sre",
        "exec",
        "-it",
        &pod,
        "--container=pos",
        "--",
    ];
    assert_eq!(lent(&rig)[0].arguments[..10], expected.map(OsString::from));
}

#[tokio::test(start_paused = true)]
async fn a_read_only_context_gives_no_shell_and_runs_only_commands_that_say_they_are_read_only() {
    let mut rig = as_if_real(
        "commands.reboot = {key = '1', run = ['reboot-it']}
         commands.ping = {key = '2', run = ['ping-it'], read-only = true}",
    )
    .await;
    rig.app.place.read_only = true;
    for key in ["!", "1"] {
        rig.press(key).await.shows("the context demo is read-only");
    }
    rig.press("2").await;
    assert_eq!(
        Vec::from_iter(lent(&rig).iter().map(|it| &it.name)),
        ["ping-it"]
    );
}

#[tokio::test(start_paused = true)]
async fn no_program_is_run_for_a_simulated_store() {
    let mut rig = Rig::new(planned(20)).await;
    rig.app.config = config("commands.ping = {key = '2', run = ['ping-it'], read-only = true}");
    for key in ["!", "2"] {
        rig.press(key).await.shows("this fleet is simulated");
    }
    assert!(lent(&rig).is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_users_command_is_in_the_help_and_runs_only_after_a_yes_to_its_dialog() {
    let mut rig =
        as_if_real("commands.reboot = {key = '1', run = ['reboot-it', '$ROLLWAVE_STORE']}").await;
    "1y".chars().for_each(|key| rig.send(&event(key)));
    assert!(lent(&rig).is_empty());
    rig.shows("store     store-0001");
    rig.press("y").await;
    let program = lent(&rig)[0];
    assert_eq!(program.arguments, ["$ROLLWAVE_STORE"]);
    assert!(
        program
            .variables
            .contains(&("ROLLWAVE_STORE".to_owned(), "store-0001".into()))
    );
    rig.press("?G").await.shows("1           reboot");
}

#[tokio::test(start_paused = true)]
async fn the_handover_goes_to_the_clipboard_and_to_a_file_that_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("night.md");
    let mut rig = Rig::new(HALTED.clone()).await;
    let app = &rig.app;
    let report = report::markdown(
        &app.place,
        &app.snapshot,
        app.status().unwrap(),
        "rollwave console pos",
    );
    for (outcome, on_disk) in [("Wrote /", &*report), ("exists", "edited")] {
        rig.press("W").await.shows("handover-pos-20260601T12");
        let erase = crossterm::event::KeyEvent::new(
            KeyCode::Char('u'),
            crossterm::event::KeyModifiers::CONTROL,
        );
        rig.send(&Event::Key(erase));
        rig.press(&format!("{}\n", file.display())).await;
        rig.until_it_shows(outcome).await;
        assert_eq!(std::fs::read_to_string(&file).unwrap(), on_disk);
        assert!(matches!(rig.asked.last(), Some(Command::Copy(copied)) if *copied == report));
        std::fs::write(&file, "edited").unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_stale_view_gives_no_handover() {
    let mut rig = Rig::new(planned(20)).await;
    rig.lose_the_link();
    rig.press("W").await.shows("stale:");
    assert!(matches!(rig.app.mode, Mode::Refusal(..)));
}
