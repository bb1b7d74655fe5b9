//! A program in a pseudo-terminal, and the screen that it draws. Needs nothing else of the harness.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize};
use rustix::fs::OFlags;
pub use rustix::process::Signal;
use rustix::process::{Pid, WaitId, WaitIdOptions};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios};

const PATIENCE: Duration = Duration::from_secs(60);

pub mod keys {
    pub const ENTER: &str = "\r";
    /// Wait for its effect before the next key, or the two read as one Alt chord.
    pub const ESC: &str = "\x1b";
    pub const TAB: &str = "\t";
    pub const BACKSPACE: &str = "\x7f";
    pub const UP: &str = "\x1b[A";
    pub const DOWN: &str = "\x1b[B";
    pub const RIGHT: &str = "\x1b[C";
    pub const LEFT: &str = "\x1b[D";
    pub const CTRL_C: &str = "\x03";
    pub const CTRL_U: &str = "\x15";
    pub const CTRL_Z: &str = "\x1a";
}

/// What to run. It gets an 80×24 UTF-8 xterm, an empty home folder, `PATH`, and no other variable of ours.
pub struct Program {
    command: CommandBuilder,
    home: tempfile::TempDir,
    size: PtySize,
}

impl Program {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut command = CommandBuilder::new(program);
        command.env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", home.path());
        command.env("TERM", "xterm-256color");
        command.env("LANG", "C.UTF-8");
        command.cwd(std::env::current_dir().unwrap());
        Self {
            command,
            home,
            size: size(80, 24),
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(key, value);
        self
    }

    pub fn cwd(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.cwd(dir.as_ref());
        self
    }

    pub fn size(mut self, columns: u16, rows: u16) -> Self {
        self.size = size(columns, rows);
        self
    }

    /// The terminal is not the program's controlling one, so it sends no signal: no SIGHUP, and no SIGWINCH.
    pub fn without_controlling_terminal(mut self) -> Self {
        self.command.set_controlling_tty(false);
        self
    }

    pub fn spawn(self) -> Terminal {
        let pty = portable_pty::native_pty_system()
            .openpty(self.size)
            .unwrap();
        let child = pty.slave.spawn_command(self.command).unwrap();
        let (rows, columns) = emulated(self.size);
        let shared = Arc::new(Shared {
            parser: Mutex::new(vt100::Parser::new_with_callbacks(
                rows,
                columns,
                0,
                Answers::default(),
            )),
            raw: Mutex::default(),
            input: Mutex::new(Some(pty.master.take_writer().unwrap())),
            closing: AtomicBool::new(false),
        });
        let (output, for_reader) = (pty.master.try_clone_reader().unwrap(), shared.clone());
        Terminal {
            pid: Pid::from_raw(child.process_id().unwrap() as i32).unwrap(),
            child,
            device: pty.master.tty_name().unwrap(),
            master: Some(pty.master),
            reader: std::thread::spawn(move || for_reader.read(output)),
            shared,
            _home: self.home,
        }
    }
}

/// Dropping it kills the program.
pub struct Terminal {
    pid: Pid,
    child: Box<dyn Child + Send + Sync>,
    device: PathBuf,
    master: Option<Box<dyn MasterPty + Send>>,
    reader: JoinHandle<()>,
    shared: Arc<Shared>,
    _home: tempfile::TempDir,
}

impl Terminal {
    pub fn send(&self, keys: impl AsRef<[u8]>) {
        let mut input = self.shared.input.lock().unwrap();
        input
            .as_mut()
            .expect("the terminal has hung up")
            .write_all(keys.as_ref())
            .unwrap();
    }

    /// Brackets the text only if the program asked for that, as a real terminal does.
    pub fn paste(&self, text: &str) {
        let bracketed = self.parser().screen().bracketed_paste();
        self.send(if bracketed {
            format!("\x1b[200~{text}\x1b[201~")
        } else {
            text.to_owned()
        });
    }

    /// A left click, counting from 0.
    pub fn click(&self, column: u16, row: u16) {
        let (x, y) = (column + 1, row + 1);
        self.send(format!("\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m"));
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        let size = size(columns, rows);
        let (rows, columns) = emulated(size);
        self.parser().screen_mut().set_size(rows, columns);
        self.master
            .as_ref()
            .expect("the terminal has hung up")
            .resize(size)
            .unwrap();
    }

    /// The screen as text, a line for each row.
    pub fn text(&self) -> String {
        let parser = self.parser();
        let rows = parser.screen().rows(0, parser.screen().size().1);
        rows.map(|row| row.trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// For colours and modes, such as the alternate screen.
    pub fn screen(&self) -> vt100::Screen {
        self.parser().screen().clone()
    }

    /// Every byte that the program has written.
    pub fn raw(&self) -> Vec<u8> {
        self.shared.raw.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        self.wait_for(&format!("{text:?} on the screen"), |screen| {
            screen.contains(text)
        });
    }

    #[track_caller]
    pub fn wait_for_no_text(&self, text: &str) {
        self.wait_for(&format!("{text:?} to leave the screen"), |screen| {
            !screen.contains(text)
        });
    }

    /// Waits until `done` likes the screen's text, and panics with `what` and the screen if it never does.
    #[track_caller]
    pub fn wait_for(&self, what: &str, done: impl FnMut(&str) -> bool) {
        self.wait_within(PATIENCE, what, done);
    }

    #[track_caller]
    pub fn wait_within(&self, limit: Duration, what: &str, mut done: impl FnMut(&str) -> bool) {
        let (mut met, mut screen) = (false, String::new());
        poll(limit, || {
            let ended = self.reader.is_finished();
            screen = self.text();
            met = done(&screen);
            met || ended
        });
        let why = if self.reader.is_finished() {
            "the output ended".to_owned()
        } else {
            format!("{limit:?} passed")
        };
        assert!(met, "{why} while waiting for: {what}\n{screen}");
    }

    pub fn pid(&self) -> u32 {
        self.pid.as_raw_nonzero().get() as u32
    }

    /// The program leads its own session, so the kernel ignores a SIGTSTP that it does not handle. To see one take
    /// effect, run the program from a shell with job control.
    pub fn signal(&mut self, signal: Signal) {
        assert!(self.is_running(), "the program has exited\n{}", self.text());
        rustix::process::kill_process(self.pid, signal).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn wait_for_stop(&self) {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
        let stopped = || {
            rustix::process::waitid(WaitId::Pid(self.pid), options)
                .is_ok_and(|status| status.is_some())
        };
        assert!(
            poll(PATIENCE, stopped),
            "the program did not suspend\n{}",
            self.text()
        );
    }

    /// Once it returns, the screen holds the program's last output.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        self.wait_for_exit_within(PATIENCE)
    }

    #[track_caller]
    pub fn wait_for_exit_within(&mut self, limit: Duration) -> ExitStatus {
        assert!(
            poll(limit, || !self.is_running()),
            "the program still runs after {limit:?}\n{}",
            self.text()
        );
        // Bounded, because a child of the program may keep the terminal open.
        poll(Duration::from_secs(2), || self.reader.is_finished());
        self.child.wait().unwrap()
    }

    /// Closes the master side, as a dying ssh connection does.
    pub fn hang_up(&mut self) {
        if self.master.is_none() {
            return;
        }
        self.shared.closing.store(true, Ordering::SeqCst);
        if let Ok(mut device) = self.open_device() {
            // The reader holds a copy of the master, and only output wakes it.
            let _ = device.write(b"\0");
            poll(PATIENCE, || self.reader.is_finished());
            // portable-pty types Enter and the EOF character as it closes, unless there is no such character.
            if let Ok(mut termios) = rustix::termios::tcgetattr(&device) {
                termios.special_codes[SpecialCodeIndex::VEOF] = 0;
                let _ = rustix::termios::tcsetattr(&device, OptionalActions::Now, &termios);
            }
        }
        if let Ok(mut input) = self.shared.input.lock() {
            *input = None;
        }
        self.master = None;
    }

    /// Works after the program has exited, but not after a hang-up.
    pub fn termios(&self) -> Termios {
        assert!(self.master.is_some(), "the terminal has hung up");
        rustix::termios::tcgetattr(self.open_device().unwrap()).unwrap()
    }

    /// Whether a shell would find the terminal as it left it.
    pub fn is_restored(&self) -> bool {
        let screen = self.screen();
        self.termios()
            .local_modes
            .contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG)
            && !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste())
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    }

    fn open_device(&self) -> std::io::Result<File> {
        let flags = OFlags::NOCTTY | OFlags::NONBLOCK;
        File::options()
            .read(true)
            .write(true)
            .custom_flags(flags.bits() as i32)
            .open(&self.device)
    }

    fn parser(&self) -> MutexGuard<'_, vt100::Parser<Answers>> {
        self.shared
            .parser
            .lock()
            .expect("the terminal emulator panicked")
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Until it is reaped, its id cannot be anyone else's.
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = rustix::process::kill_process_group(self.pid, Signal::KILL);
            let _ = self.child.wait();
        }
        self.hang_up();
    }
}

struct Shared {
    parser: Mutex<vt100::Parser<Answers>>,
    raw: Mutex<Vec<u8>>,
    input: Mutex<Option<Box<dyn Write + Send>>>,
    closing: AtomicBool,
}

impl Shared {
    fn read(&self, mut output: Box<dyn Read + Send>) {
        let mut buffer = [0; 16 * 1024];
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            if self.closing.load(Ordering::SeqCst) {
                return;
            }
            self.raw.lock().unwrap().extend(&buffer[..count]);
            let answers = {
                let mut parser = self.parser.lock().unwrap();
                parser.process(&buffer[..count]);
                std::mem::take(&mut parser.callbacks_mut().0)
            };
            if !answers.is_empty()
                && let Some(input) = &mut *self.input.lock().unwrap()
            {
                let _ = input.write_all(answers.as_bytes());
            }
        }
    }
}

/// Replies to the two queries that every terminal answers, and that programs therefore wait for.
#[derive(Default)]
struct Answers(String);

impl vt100::Callbacks for Answers {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        end: char,
    ) {
        let (row, column) = screen.cursor_position();
        match (prefix, params, end) {
            (None, [[6]], 'n') => self.0 += &format!("\x1b[{};{}R", row + 1, column + 1),
            (None, [] | [[0]], 'c') => self.0 += "\x1b[?62;22c",
            _ => {}
        }
    }
}

fn size(columns: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols: columns,
        pixel_width: 0,
        pixel_height: 0,
    }
}

/// The program may be told of any size, but vt100 panics below 2×2.
fn emulated(size: PtySize) -> (u16, u16) {
    (size.rows.max(2), size.cols.max(2))
}

fn poll(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !done() {
        if began.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}
