use crate::tui::terminal::Terminal;

/// Nothing makes the product panic on request, so this test runs itself in a pseudo-terminal and panics there.
#[test]
fn a_panic_in_any_thread_restores_the_terminal_and_ends_the_process() {
    if std::env::var_os("IN_PSEUDO_TERMINAL").is_some() {
        let _terminal = Terminal::open(true).unwrap();
        std::thread::spawn(|| panic!("on purpose"));
        loop {
            std::thread::park();
        }
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let program = harness::Program::new(std::env::current_exe().unwrap()).args([
        "--exact",
        &name,
        "--nocapture",
    ]);
    let mut terminal = program.env("IN_PSEUDO_TERMINAL", "1").spawn();
    assert_eq!(terminal.wait_for_exit().exit_code(), 101);
    assert!(terminal.is_restored());
    assert!(
        terminal.text().contains("on purpose"),
        "{}",
        terminal.text()
    );
}
