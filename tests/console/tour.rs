//! What an operator does.

use harness::{Terminal, keys};

use crate::{demo, open};

fn confirm(terminal: &Terminal, key: &str) {
    terminal.send(key);
    terminal.wait_for_text("y confirm");
    terminal.send("y");
}

#[test]
fn the_hints_lead_through_a_promotion_a_halt_a_rollback_and_a_cause() {
    let mut terminal = open(demo(1000));
    terminal.wait_for_text("simulated  driver: none");
    terminal.wait_for_text("Press p to promote it to 1 store");
    confirm(&terminal, "p");
    terminal.wait_for_text("Press p to go on to 10 stores");
    confirm(&terminal, "p");
    terminal.wait_for_text("s to start a bad release");
    terminal.wait_for_text("10 updated");
    terminal.wait_for_text("driver: you");

    confirm(&terminal, "s\r");
    terminal.wait_for_text("This release crashes");
    confirm(&terminal, "p");
    terminal.wait_for_text("It halted by itself");
    terminal.send("n");
    terminal.wait_for_text("CrashLoopBackOff");
    terminal.wait_for_text("is still serving here");
    confirm(&terminal, "U");
    terminal.wait_for_text("Rolled back. Press s");
    confirm(&terminal, "s\r");
    terminal.wait_for_text("fails on some stores only");
    confirm(&terminal, "p");
    terminal.wait_for_text("Press c to see what they have in common");
    terminal.send("c");
    terminal.wait_for_text("have example.com/hardware=mk2");
    terminal.send("c");
    confirm(&terminal, "U");
    terminal.wait_for_text("Rolled back. H");
    terminal.send("q");
    assert!(terminal.wait_for_exit().success());
    assert!(terminal.is_restored());
}

#[test]
fn a_pasted_yes_confirms_nothing() {
    let terminal = open(demo(20));
    terminal.send("p");
    terminal.wait_for_text("y confirm");
    terminal.paste("y\r");
    terminal.send(keys::ESC);
    terminal.wait_for_text("Cancelled: nothing was changed");
    terminal.wait_for_text("planned");
}

#[test]
fn a_click_goes_to_a_store_unless_the_mouse_is_off() {
    let terminal = open(demo(20));
    let text = terminal.text();
    let row = text
        .lines()
        .position(|line| line.contains("▎east"))
        .unwrap();
    terminal.click(14, row as u16);
    terminal.wait_for_text("store-0001  east");

    let terminal = open(demo(20).args(["--no-mouse"]));
    assert_eq!(
        terminal.screen().mouse_protocol_mode(),
        vt100::MouseProtocolMode::None
    );
}

#[test]
fn a_read_only_console_says_so_and_refuses() {
    let terminal = open(demo(20).args(["--read-only"]));
    terminal.wait_for_text("simulated  read-only");
    terminal.send("p");
    terminal.wait_for_text("the context demo is read-only");
}

#[test]
fn the_config_colours_a_context_and_binds_a_key() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &config,
        "console.colors = 16\nkeys.history = 'ctrl-t'\ncontexts.'de*'.color = 'red'",
    )
    .unwrap();
    let terminal = open(demo(20).args(["--config".as_ref(), config.path().as_os_str()]));
    assert_eq!(
        terminal.screen().cell(0, 1).unwrap().fgcolor(),
        vt100::Color::Idx(1)
    );
    terminal.send("\x14");
    terminal.wait_for_text("Start release 2 of pos");
}
