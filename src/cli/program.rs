//! The name that this program was called by.

use std::path::PathBuf;

pub fn is_called(name: &str) -> bool {
    std::env::args_os()
        .next()
        .map(PathBuf::from)
        .is_some_and(|path| path.file_name().is_some_and(|file| file == name))
}

/// What the user types to run it.
pub fn name() -> &'static str {
    if is_called("kubectl-rollwave") {
        "kubectl rollwave"
    } else {
        "rollwave"
    }
}
