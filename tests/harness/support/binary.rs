//! Runs the real binary as a pipeline would: no terminal, and nothing from the developer's environment.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

pub const ERROR: i32 = 1;
pub const USAGE: i32 = 2;
pub const STOPPED: i32 = 3;
pub const NOT_YET: i32 = 4;
pub const DIFFERS: i32 = 5;

/// Only a command that hangs takes this long.
const PATIENCE: Duration = Duration::from_mins(2);
const POLL: Duration = Duration::from_millis(10);

pub fn project_file(path: &str) -> PathBuf {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = harness.ancestors().nth(2).unwrap();
    root.join(path)
}

/// The binary under test.
pub fn rollwave() -> PathBuf {
    let path = std::env::var_os("CARGO_BIN_EXE_rollwave");
    path.expect("`cargo test` names the binary in CARGO_BIN_EXE_rollwave")
        .into()
}

#[must_use]
pub struct Call {
    command: Command,
    patience: Duration,
}

impl Call {
    /// `home` is the home folder and the working folder. `words` are split at spaces.
    pub fn new(home: &Path, words: &str) -> Self {
        Self::of(&rollwave(), home, words)
    }

    /// The same through a link to the binary, which is made in `home`.
    pub fn linked(name: &str, home: &Path, words: &str) -> Self {
        let link = home.join(name);
        if !link.exists() {
            std::os::unix::fs::symlink(rollwave(), &link).unwrap();
        }
        Self::of(&link, home, words)
    }

    /// The same with the last released binary, which `tests/run` provides.
    pub fn released(home: &Path, words: &str) -> Self {
        let program = std::env::var_os("ROLLWAVE_RELEASED")
            .expect("ROLLWAVE_RELEASED names the released binary");
        Self::of(Path::new(&program), home, words)
    }

    /// A line for the shell, which finds this build first on its `PATH`.
    pub fn shell(home: &Path, line: &str) -> Self {
        let binary = rollwave();
        let mut folders = vec![binary.parent().unwrap().to_owned()];
        folders.extend(std::env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from));
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        Self::of(Path::new("/bin/sh"), home, "")
            .flag("-c", line)
            .env("PATH", std::env::join_paths(folders).unwrap())
    }

    pub fn of(program: &Path, home: &Path, words: &str) -> Self {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", home)
            .current_dir(home)
            .stdin(Stdio::null());
        Self {
            command,
            patience: PATIENCE,
        }
        .words(words)
    }

    pub fn words(mut self, words: &str) -> Self {
        self.command.args(words.split_whitespace());
        self
    }

    /// A flag whose value may hold spaces.
    pub fn flag(mut self, flag: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.arg(flag).arg(value);
        self
    }

    pub fn env(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(key, value);
        self
    }

    pub fn stdin(mut self, text: &str) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes())
            .and_then(|()| file.rewind())
            .unwrap();
        self.command.stdin(file);
        self
    }

    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn spawn(mut self) -> Job {
        // Files, since a pipe that nobody reads would block the command.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let child = self
            .command
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap();
        let words: Vec<_> = self
            .command
            .get_args()
            .map(OsStr::to_string_lossy)
            .collect();
        Job {
            line: words.join(" "),
            child,
            stdout,
            stderr,
            patience: self.patience,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        self.spawn().exits(code)
    }

    #[track_caller]
    pub fn ok(self) -> Outcome {
        self.exits(0)
    }
}

/// A command that is still running. Dropping it sends SIGKILL.
pub struct Job {
    line: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    patience: Duration,
}

impl Job {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn kill(self) {
        drop(self);
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn so_far(&self) -> Outcome {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|file| fs::read(file).unwrap());
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome {
            line: self.line.clone(),
            code: None,
            stdout,
            stderr,
        }
    }

    /// Waits until it has printed `text` this many times in all.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str, times: usize) {
        let began = Instant::now();
        while self.so_far().text().matches(text).count() < times {
            assert!(
                began.elapsed() < self.patience,
                "waited in vain for `{text}` from {}",
                self.so_far()
            );
            std::thread::sleep(POLL);
        }
    }

    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let began = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return Outcome {
                    code: status.code(),
                    ..self.so_far()
                };
            }
            assert!(
                began.elapsed() < self.patience,
                "waited in vain for the end of {}",
                self.so_far()
            );
            std::thread::sleep(POLL);
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        let outcome = self.finish();
        assert_eq!(outcome.code, Some(code), "the exit code of {outcome}");
        outcome
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Outcome {
    line: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(
            self.text().contains(words),
            "`{words}` is missing from {self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(value) = self.stdout.parse() else {
            panic!("no JSON came from {self}")
        };
        value
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "`rollwave {}`, which printed:\n{}",
            self.line,
            self.text()
        )
    }
}
