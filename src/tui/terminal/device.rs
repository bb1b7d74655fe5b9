//! The device: raw mode, a thread for writing, and putting it all back.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, mpsc as blocking};
use std::time::Duration;

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use ratatui::buffer::Buffer;
use ratatui::layout::Size;
use rustix::process::{self, Signal};
use tokio::sync::mpsc;

use super::{codes, paint};
use crate::fleet::text;

/// A terminal that takes no output must not keep the process from ending.
const DRAIN: Duration = Duration::from_millis(500);
/// The size taken for a serial line or a bare pseudo-terminal, which report no size.
const USUAL: Size = Size::new(80, 24);
/// Keeps an absurd size from taking all memory.
const LARGEST: Size = Size::new(1000, 500);

pub fn check() -> Result<(), &'static str> {
    if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        Err(
            "the console needs a terminal (over ssh, use ssh -t); in a script, use `rollwave status NAME`",
        )
    } else if std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        Err("the console cannot draw on a terminal with TERM=dumb; use `rollwave status NAME`")
    } else {
        Ok(())
    }
}

/// Who is stopped by a suspension.
pub enum Stop {
    Process,
    /// The whole job, as the terminal itself does for ctrl-z, so that the shell notices under a wrapper script too.
    Job,
}

enum Output {
    Frame(Vec<u8>),
    Modes(String, blocking::Sender<()>),
}

#[derive(PartialEq)]
enum Flow {
    Ready,
    Writing,
}

pub struct Terminal {
    mouse: bool,
    /// Whether the screen is ours, as it is unless suspended.
    entered: bool,
    flow: Flow,
    shown: Option<Buffer>,
    title: String,
    /// Codes that go out ahead of the next frame.
    pending: String,
    output: blocking::Sender<Output>,
    written: mpsc::UnboundedReceiver<()>,
    stderr: Arc<OwnedFd>,
}

impl Terminal {
    pub fn open(mouse: bool) -> io::Result<Self> {
        let device = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let stderr = Arc::new(io::stderr().as_fd().try_clone_to_owned()?);
        let (output, queue) = blocking::channel();
        let (done, written) = mpsc::unbounded_channel();
        std::thread::spawn(move || write(device, &queue, &done));
        restore_on_panic(output.clone(), Arc::clone(&stderr));
        let mut terminal = Self {
            mouse,
            entered: false,
            flow: Flow::Ready,
            shown: None,
            title: String::new(),
            pending: String::new(),
            output,
            written,
            stderr,
        };
        terminal.resume()?;
        Ok(terminal)
    }

    /// Returns `None` once the terminal has hung up.
    pub fn size(&self) -> Option<Size> {
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok()?;
        Some(match (size.ws_col, size.ws_row) {
            (0, _) | (_, 0) => USUAL,
            (width, height) => Size::new(width.min(LARGEST.width), height.min(LARGEST.height)),
        })
    }

    pub fn is_ready(&self) -> bool {
        self.entered && self.flow == Flow::Ready
    }

    /// Sends what has changed since the last frame, and returns how many bytes that takes.
    pub fn show(&mut self, frame: Buffer) -> usize {
        let mut bytes = std::mem::take(&mut self.pending).into_bytes();
        bytes.extend(paint::changes(self.shown.as_ref(), &frame));
        self.shown = Some(frame);
        let length = bytes.len();
        if length > 0 && self.output.send(Output::Frame(bytes)).is_ok() {
            self.flow = Flow::Writing;
        }
        length
    }

    pub fn set_title(&mut self, title: String) {
        if title != self.title {
            self.pending += &codes::title(&title);
            self.title = title;
        }
    }

    pub fn ring(&mut self) {
        self.pending += codes::BELL;
    }

    pub fn copy(&mut self, words: &str) {
        self.pending += &codes::copy(words);
    }

    /// Waits for the terminal to take the last frame.
    pub async fn written(&mut self) {
        self.written.recv().await;
        self.flow = Flow::Ready;
    }

    /// Makes the next frame a whole one.
    pub fn repaint(&mut self) {
        self.shown = None;
    }

    /// SIGCONT follows, and calls for [`Self::resume`].
    pub fn suspend(&mut self, stop: Stop) {
        self.leave();
        let _ = match stop {
            Stop::Process => process::kill_process(process::getpid(), Signal::STOP),
            Stop::Job => process::kill_current_process_group(Signal::STOP),
        };
    }

    pub fn resume(&mut self) -> io::Result<()> {
        // After a bare SIGSTOP the shell has changed the modes behind crossterm's back.
        disable_raw_mode()?;
        enable_raw_mode()?;
        let save = if self.entered { "" } else { codes::SAVE_TITLE };
        self.entered = true;
        self.shown = None;
        self.title.clear();
        // Anything on standard error would write over the grid.
        rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)?;
        let mouse = if self.mouse { codes::MOUSE } else { "" };
        set_modes(&self.output, format!("{save}{}{mouse}", codes::ENTER));
        Ok(())
    }

    /// Writes a line of its own on the shell's screen.
    pub(super) fn print(&self, words: &str) {
        set_modes(&self.output, format!("\r\n{}\r\n", text::plain(words)));
    }

    pub(super) fn leave(&mut self) {
        if std::mem::take(&mut self.entered) {
            restore(&self.output, &self.stderr);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.leave();
    }
}

/// Errors are ignored here: the event loop finds out by itself that the terminal has hung up.
fn write(mut device: File, queue: &blocking::Receiver<Output>, done: &mpsc::UnboundedSender<()>) {
    for output in queue {
        match output {
            Output::Frame(bytes) => {
                let _ = device.write_all(&bytes);
                let _ = done.send(());
            }
            Output::Modes(codes, drained) => {
                let _ = device.write_all(codes.as_bytes());
                let _ = drained.send(());
            }
        }
    }
}

fn set_modes(output: &blocking::Sender<Output>, codes: String) {
    let (done, drained) = blocking::channel();
    let _ = output.send(Output::Modes(codes, done));
    let _ = drained.recv_timeout(DRAIN);
}

fn restore(output: &blocking::Sender<Output>, stderr: &OwnedFd) {
    set_modes(output, format!("{}{}", codes::RESTORE_TITLE, codes::LEAVE));
    let _ = disable_raw_mode();
    let _ = rustix::stdio::dup2_stderr(stderr);
}

/// A panic in any task ends the process: a console whose watcher has died would go on saying `live`.
fn restore_on_panic(output: blocking::Sender<Output>, stderr: Arc<OwnedFd>) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore(&output, &stderr);
        report(panic);
        std::process::exit(101);
    }));
}
