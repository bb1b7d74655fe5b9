//! One store's computer: a disk that outlasts a power cut, and everything that runs while the power is on.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use jiff::SignedDuration;
use rustix::fs::{FallocateFlags, fallocate, statvfs};

use super::super::cluster::Cluster;
use super::super::process::{Process, free_ports, locate};
use super::super::wait::wait_for;
use super::link::Link;
use super::settings;

/// The disk is small, so that a test can fill it. It lasts as long as the process that holds its mount namespace.
const HOLD_DISK: &str =
    "mount -t tmpfs -o size=128m disk disk && mkdir disk/log disk/lib && exec sleep infinity";

/// Well under the kubelet's threshold of a tenth, and enough for it to go on working.
const LEFT_ON_A_FULL_DISK: u64 = 6 << 20;

/// The exit code after SIGKILL.
const KILLED: i32 = 137;

pub struct Machine {
    pub link: Link,
    /// The first process of the store, while it has power. The kernel ends all the others with it.
    running: Mutex<Option<Process>>,
    disk_holder: Process,
    home: PathBuf,
}

impl Machine {
    pub(super) fn build(cluster: &Cluster, name: &str, clock_offset: SignedDuration) -> Self {
        assert!(
            rustix::process::geteuid().is_root(),
            "real kubelets need root"
        );
        let home = cluster.dir().join(name);
        fs::create_dir_all(home.join("disk")).unwrap();
        let [kubelet_port] = free_ports();
        let link = Link::open(cluster, &home, kubelet_port, clock_offset);
        settings::write(cluster, &home, kubelet_port, clock_offset);

        let mut disk_holder = Process::spawn(
            "unshare",
            &["--mount", "sh", "-c", HOLD_DISK].map(String::from),
            &home,
        );
        let last_folder = disk_holder.view_of(&home.join("disk/lib"));
        wait_for(&format!("the disk of {name}"), || {
            disk_holder.assert_alive();
            last_folder.exists()
        });
        Self {
            link,
            running: Mutex::default(),
            disk_holder,
            home,
        }
    }

    pub fn power_on(&self) {
        let beside_the_disk = format!("--target {} --mount", self.disk_holder.id());
        let apart = "unshare --net --mount --uts --ipc --pid --mount-proc --kill-child";
        // A control plane has processors of its own, so busy stores must not starve it here.
        let mut words: Vec<_> = format!("{beside_the_disk} {apart} nice -n 5 bash")
            .split(' ')
            .map(String::from)
            .collect();
        words.push(self.home.join("boot.sh").display().to_string());
        *self.running.lock().unwrap() = Some(Process::spawn("nsenter", &words, &self.home));
    }

    pub fn power_off(&self) {
        *self.running.lock().unwrap() = None;
    }

    pub fn assert_alive(&self) {
        if let Some(process) = self.running.lock().unwrap().as_mut() {
            process.assert_alive();
        }
    }

    pub fn run_in_container(&self, id: &str, program: &str) {
        let store = self
            .running
            .lock()
            .unwrap()
            .as_ref()
            .expect("the store has no power")
            .id();
        let outcome = Command::new(locate("nsenter"))
            .args([
                format!("--mount=/proc/{store}/ns/mnt"),
                format!("--pid=/proc/{store}/ns/pid_for_children"),
            ])
            .arg(self.home.join("runc"))
            .args(["--root", "/run/containerd/runc/k8s.io", "exec", id, program])
            .output()
            .unwrap();
        // A program that ends its own container may be killed with it.
        let has_run = matches!(outcome.status.code(), Some(0 | KILLED));
        assert!(
            has_run,
            "cannot run {program} in a container: {}",
            String::from_utf8_lossy(&outcome.stderr)
        );
    }

    pub fn fill_disk(&self) {
        let ballast = fs::File::create(self.ballast()).unwrap();
        let disk = statvfs(self.ballast()).unwrap();
        let free = disk.f_bavail * disk.f_frsize;
        fallocate(
            &ballast,
            FallocateFlags::empty(),
            0,
            free - LEFT_ON_A_FULL_DISK,
        )
        .unwrap();
    }

    pub fn free_disk(&self) {
        fs::remove_file(self.ballast()).unwrap();
    }

    pub fn var_lib(&self) -> PathBuf {
        self.disk_holder.view_of(&self.home.join("disk/lib"))
    }

    fn ballast(&self) -> PathBuf {
        self.disk_holder.view_of(&self.home.join("disk/ballast"))
    }
}
