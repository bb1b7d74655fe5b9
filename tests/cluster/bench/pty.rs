//! A pseudo-terminal that notes when each byte came, at the far end of a link that may be slow.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use harness::{Cluster, User};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

const SIZE: PtySize = PtySize {
    rows: 50,
    cols: 200,
    pixel_width: 0,
    pixel_height: 0,
};
/// Output with no longer a gap than this is one paint.
const GAP: Duration = Duration::from_millis(25);

/// Like ssh, it takes whatever is written at once, and queues what the line cannot carry.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub one_way: Duration,
    pub per_byte: Duration,
}

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    _master: Box<dyn MasterPty + Send>,
    input: Box<dyn Write + Send>,
    output: Receiver<(Instant, Vec<u8>)>,
    screen: vt100::Parser,
    link: Link,
    pub began: Instant,
    pub bytes: usize,
}

impl Pty {
    pub fn spawn(cluster: &Cluster, program: &str, args: &str, link: Link) -> Self {
        let mut command = CommandBuilder::new(program);
        command.args(args.split(' '));
        command.env("KUBECONFIG", cluster.kubeconfig(User::Admin));
        ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"]
            .iter()
            .for_each(|key| command.env(key, cluster.dir()));
        [
            ("TERM", "xterm-256color"),
            ("COLORTERM", "truecolor"),
            ("LANG", "C.UTF-8"),
        ]
        .iter()
        .for_each(|(key, value)| command.env(key, value));
        let pty = portable_pty::native_pty_system().openpty(SIZE).unwrap();
        let (began, child) = (Instant::now(), pty.slave.spawn_command(command).unwrap());
        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let (mut buffer, mut line_free) = ([0; 1 << 16], began);
            while let Ok(read @ 1..) = reader.read(&mut buffer) {
                line_free = line_free.max(Instant::now()) + link.per_byte * read as u32;
                let _ = sender.send((line_free + link.one_way, buffer[..read].to_vec()));
            }
        });
        let (input, screen) = (
            pty.master.take_writer().unwrap(),
            vt100::Parser::new(SIZE.rows, SIZE.cols, 0),
        );
        Self {
            child,
            _master: pty.master,
            input,
            output,
            screen,
            link,
            began,
            bytes: 0,
        }
    }

    /// When the next output is seen, if any comes within `patience`.
    fn next(&mut self, patience: Duration) -> Option<Instant> {
        let (at, bytes) = self.output.recv_timeout(patience).ok()?;
        if bytes.windows(3).any(|asked| asked == b"\x1b[c") {
            self.input.write_all(b"\x1b[?62c").unwrap();
        }
        self.bytes += bytes.len();
        self.screen.process(&bytes);
        Some(at)
    }

    pub fn shows(&self, text: &str) -> bool {
        self.screen.screen().contents().contains(text)
    }

    /// The row of k9s's table that its cursor is on.
    pub fn highlighted_row(&self) -> Option<u16> {
        let ground = |row, column| {
            self.screen
                .screen()
                .cell(row, column)
                .map(vt100::Cell::bgcolor)
        };
        (8..SIZE.rows - 3).find(|row| ground(*row, 5) != ground(*row, 0))
    }

    pub fn wait_for(&mut self, text: &str, shown: bool) -> Instant {
        self.wait_until(text, |pty| pty.shows(text) == shown)
    }

    /// Returns when the output that made it so was seen.
    pub fn wait_until(&mut self, text: &str, done: impl Fn(&Self) -> bool) -> Instant {
        let (mut at, give_up) = (Instant::now(), Instant::now() + Duration::from_secs(60));
        while !done(self) {
            let next = give_up
                .checked_duration_since(Instant::now())
                .and_then(|left| self.next(left));
            at = next.unwrap_or_else(|| {
                panic!(
                    "waited in vain for `{text}`:\n{}",
                    self.screen.screen().contents()
                )
            });
        }
        at
    }

    pub fn watch(&mut self, span: Duration) {
        let end = Instant::now() + span;
        while self
            .next(end.saturating_duration_since(Instant::now()))
            .is_some()
            && Instant::now() < end
        {}
    }

    /// Returns when the key was pressed.
    pub fn press(&mut self, key: &str) -> Instant {
        let pressed = Instant::now();
        std::thread::sleep(self.link.one_way);
        self.input.write_all(key.as_bytes()).unwrap();
        pressed
    }

    /// From a key to the last byte of the paint that follows it.
    pub fn paint(&mut self, key: &str) -> Duration {
        let pressed = self.press(key);
        let first = self
            .next(Duration::from_secs(10))
            .expect("the key painted nothing");
        std::iter::from_fn(|| self.next(GAP))
            .last()
            .unwrap_or(first)
            - pressed
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.child.process_id().unwrap()))
            .unwrap()
    }

    pub fn peak_megabytes(&self) -> f64 {
        let status = self.read("status");
        let line = status
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<f64>()
            .unwrap()
            / 1024.0
    }

    pub fn cpu_seconds(&self) -> f64 {
        self.read("stat")
            .split(' ')
            .skip(13)
            .take(2)
            .map(|ticks| ticks.parse::<f64>().unwrap() / 100.0)
            .sum()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
