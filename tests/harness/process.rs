//! Child processes that never outlive the test, however it ends.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

const PORTS: std::ops::Range<u16> = 20_000..32_000;

/// The kernel closes our end of the pipe even on SIGKILL; a watcher then kills its own process group.
const TETHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-"#;

pub struct Process {
    name: &'static str,
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn spawn(name: &'static str, args: &[String], dir: &Path) -> Self {
        let log = dir.join(format!("{name}.log"));
        let output = File::options()
            .create(true)
            .append(true)
            .open(&log)
            .unwrap();
        let child = Command::new("/bin/sh")
            .args(["-c", TETHER, name])
            .arg(locate(name))
            .args(args)
            .current_dir(dir)
            // Proxy settings and `ETCD_*` variables would change what the programs do.
            .env_clear()
            // Fewer collections: a test is short of CPU long before it is short of memory.
            .env("GOGC", "400")
            // But an API server with 100,000 pods would then take more than 17 GB.
            .env("GOMEMLIMIT", "9GiB")
            .stdin(Stdio::piped())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .process_group(0)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        Self { name, child, log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The way to an absolute path as this process sees it, which may have mounts of its own.
    pub fn view_of(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.id(), path.display()).into()
    }

    pub fn assert_alive(&mut self) {
        if let Some(status) = self.child.try_wait().unwrap() {
            panic!(
                "{} ended early ({status}). Its log ends:\n{}",
                self.name,
                self.log_tail()
            );
        }
    }

    fn log_tail(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(15)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() && matches!(self.child.try_wait(), Ok(Some(_))) {
            eprintln!(
                "{} was no longer running. Its log ends:\n{}",
                self.name,
                self.log_tail()
            );
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A temporary folder that goes away even when the test is killed: etcd alone leaves over 100 MB.
pub struct Scratch {
    dir: tempfile::TempDir,
    sweeper: Child,
}

impl Scratch {
    pub fn new() -> Self {
        let dir = tempfile::Builder::new()
            .prefix("rollwave-cluster-")
            .tempdir()
            .unwrap();
        let sweeper = Command::new("/bin/sh")
            .args([
                "-c",
                r#"read -r _; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }"#,
                "sweeper",
            ])
            .arg(dir.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        Self { dir, sweeper }
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.sweeper.wait();
    }
}

pub fn locate(program: &str) -> PathBuf {
    let assets = std::env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = assets
        .into_iter()
        .chain(std::env::split_paths(&path))
        .map(|dir| dir.join(program))
        .find(|p| p.is_file());
    let found = found.unwrap_or_else(|| {
        panic!("{program} is neither in KUBEBUILDER_ASSETS nor on PATH: run tests/run, which can install it")
    });
    std::path::absolute(found).unwrap()
}

/// How much of the machine a test's cluster takes.
#[derive(Clone, Copy)]
pub enum Load {
    /// It mostly waits, so a few can run side by side.
    Light,
    /// Beside any other it would slow both into timeouts.
    Heavy,
}

/// Waits until the other tests' clusters leave room for this one.
pub fn lock_machine(load: Load) -> File {
    // Not `temp_dir()`, which can differ from one shell to the next.
    let path = "/tmp/rollwave-test-cluster.lock";
    let file = match File::create_new(path) {
        // Reading is enough to lock it, and works when another user made it.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => File::open(path),
        created => created,
    };
    let file = file.unwrap_or_else(|error| panic!("cannot open {path}: {error}"));
    match load {
        Load::Light => file.lock_shared().unwrap(),
        Load::Heavy => file.lock().unwrap(),
    }
    file
}

/// Ports below the ephemeral range, so that no outgoing connection takes one while its server is down.
pub fn free_ports<const N: usize>() -> [u16; N] {
    // They are handed out in turn, so that two clusters which start together never get the same one.
    static NEXT: LazyLock<AtomicUsize> =
        LazyLock::new(|| AtomicUsize::new(fastrand::usize(..PORTS.len())));
    let next = || PORTS.start + (NEXT.fetch_add(1, Ordering::Relaxed) % PORTS.len()) as u16;
    let bind = || (0..1000).find_map(|_| TcpListener::bind(("127.0.0.1", next())).ok());
    let held: [TcpListener; N] = std::array::from_fn(|_| bind().expect("no free port on loopback"));
    held.map(|listener| listener.local_addr().unwrap().port())
}
