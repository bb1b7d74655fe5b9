//! Errors as a message and an exit code.

use std::process::ExitCode;

use super::out;
use crate::input::InputError;
use crate::ops::Error;
use crate::rollout::intent::Rejection;

const ERROR: u8 = 1;
const USAGE: u8 = 2;
const STOPPED: u8 = 3;
const NOT_YET: u8 = 4;
const DIFFERS: u8 = 5;

/// How `diff` ends when the file and the record differ.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Differs(pub &'static str);

pub fn usage(cause: impl Into<String>) -> anyhow::Error {
    Rejection::Invalid(cause.into()).into()
}

pub fn code(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else {
        tracing::info!(code = 0, "exiting");
        return ExitCode::SUCCESS;
    };
    let code = code_of(&error);
    // The message stays out of the log, as it may quote a line of a config file or a manifest.
    tracing::warn!(code, "exiting");
    let label = match code {
        STOPPED => "stopped",
        NOT_YET => "not yet",
        DIFFERS => "differs",
        _ => "error",
    };
    out::aside(format!("{label}: {error:#}"));
    ExitCode::from(code)
}

fn code_of(error: &anyhow::Error) -> u8 {
    if let Some(rejection) = error.downcast_ref::<Rejection>() {
        return code_of_rejection(rejection);
    }
    if error.is::<Differs>() {
        return DIFFERS;
    }
    if error.is::<InputError>() {
        return USAGE;
    }
    match error.downcast_ref::<Error>() {
        Some(Error::Rejected(rejection)) => code_of_rejection(rejection),
        Some(Error::Input(_) | Error::NoRollout { .. }) => USAGE,
        Some(Error::Stale(_) | Error::Outdated) => NOT_YET,
        Some(Error::Port(_)) | None => ERROR,
    }
}

fn code_of_rejection(rejection: &Rejection) -> u8 {
    match rejection {
        Rejection::Invalid(_) | Rejection::Manifest(_) => USAGE,
        Rejection::Stopped(_) => STOPPED,
        Rejection::NotYet(_) => NOT_YET,
        Rejection::Unreadable(_) => ERROR,
    }
}
