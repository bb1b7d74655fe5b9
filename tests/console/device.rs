//! What the console does to a terminal, and what a terminal does to it.

use std::process::Command;

use harness::{Signal, keys};

use crate::{ROLLWAVE, demo, open};

#[test]
fn without_a_terminal_it_says_what_to_use_instead() {
    let home = tempfile::tempdir().unwrap();
    for verb in [&[][..], &["demo"], &["console", "pos"]] {
        let output = Command::new(ROLLWAVE)
            .args(verb)
            .env_clear()
            .env("HOME", home.path())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("the console needs a terminal"));
        assert!(output.stdout.is_empty());
    }
}

#[test]
fn the_terminal_is_restored_after_ctrl_c_and_after_a_signal() {
    for signal in [
        None,
        Some(Signal::TERM),
        Some(Signal::INT),
        Some(Signal::HUP),
    ] {
        let mut terminal = open(demo(20));
        assert!(!terminal.is_restored());
        match signal {
            Some(signal) => terminal.signal(signal),
            None => terminal.send(keys::CTRL_C),
        }
        terminal.wait_for_exit();
        assert!(terminal.is_restored(), "{signal:?}");
    }
}

#[test]
fn a_suspension_gives_the_terminal_back_and_a_resumption_draws_afresh() {
    let mut terminal = open(demo(20));
    for by_key in [true, false] {
        if by_key {
            terminal.send(keys::CTRL_Z)
        } else {
            terminal.signal(Signal::TSTP)
        }
        terminal.wait_for_stop();
        terminal.wait_for("the terminal to be restored", |_| terminal.is_restored());
        terminal.signal(Signal::CONT);
        terminal.wait_for_text("? help");
    }
    terminal.send("q");
    assert!(terminal.wait_for_exit().success());
    assert!(terminal.is_restored());
}

#[test]
fn a_hang_up_ends_it_with_or_without_a_signal() {
    for program in [demo(20), demo(20).without_controlling_terminal()] {
        let mut terminal = open(program);
        terminal.send("D");
        terminal.wait_for_text("driver: you");
        terminal.hang_up();
        assert_eq!(terminal.wait_for_exit().exit_code(), 0);
    }
}

#[test]
fn any_size_and_any_resize_is_survived() {
    let terminal = demo(200).size(1, 1).spawn();
    terminal.wait_for("the alternate screen", |_| {
        terminal.screen().alternate_screen()
    });
    for (columns, rows) in [(2, 60), (300, 2), (0, 0), (1, 1), (200, 50)] {
        terminal.resize(columns, rows);
        terminal.send("j");
    }
    terminal.wait_for_text("Trouble");
    terminal.resize(80, 24);
    terminal.wait_for("the small layout", |screen| {
        screen.contains("? help") && !screen.contains("Trouble")
    });
}

#[test]
fn a_cursor_move_is_one_small_synchronized_write() {
    let terminal = open(demo(200));
    let ends_a_frame = |_: &str| terminal.raw().ends_with(b"\x1b[?2026l");
    terminal.wait_for("the first frame to end", ends_a_frame);
    let before = terminal.raw().len();
    terminal.send(keys::RIGHT);
    terminal.wait_for_text("store-0010");
    terminal.wait_for("the frame to end", ends_a_frame);
    let written = String::from_utf8(terminal.raw().split_off(before)).unwrap();
    assert!(
        written.len() < 300 && written.matches("\x1b[?2026h").count() == 1,
        "{written:?}"
    );
}

#[test]
fn it_writes_only_the_colours_and_glyphs_that_the_terminal_has() {
    let written = |key, value| String::from_utf8(open(demo(20).env(key, value)).raw()).unwrap();
    let colours = regex_lite::Regex::new(r"\x1b\[([0-9;]*;)?[349][0-8][;m]").unwrap();
    assert!(written("COLORTERM", "truecolor").contains("38;2;"));
    let indexed = written("TERM", "xterm-256color");
    assert!(indexed.contains("38;5;") && !indexed.contains("38;2;"));
    let basic = written("TERM", "xterm");
    assert!(colours.is_match(&basic) && !basic.contains("38;5;"));
    assert!(!colours.is_match(&written("NO_COLOR", "1")));
    assert!(written("LANG", "C").is_ascii());
}
