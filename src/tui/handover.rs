//! The handover's file.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf, absolute};

use jiff::Timestamp;

/// A name that no earlier handover has.
pub fn file_name(rollout: &str, now: Timestamp) -> String {
    format!("handover-{rollout}-{}.md", now.strftime("%Y%m%dT%H%M%SZ"))
}

/// Overwrites nothing, and returns the file's full path.
pub fn save(path: &Path, report: &str) -> Result<PathBuf, String> {
    let write = || -> io::Result<PathBuf> {
        File::create_new(path)?.write_all(report.as_bytes())?;
        absolute(path)
    };
    write().map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => format!("{} exists, and was left as it is", path.display()),
        _ => format!("cannot write {}: {error}", path.display()),
    })
}
