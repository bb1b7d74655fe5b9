//! Errors as a message and an exit code.

use std::process::ExitCode;

use super::out;
use crate::input::InputError;
use crate::ops::Error;
use crate::rollout::Rejection;

const ERROR: u8 = 1;
const USAGE: u8 = 2;
const STOPPED: u8 = 3;
const NOT_YET: u8 = 4;

pub fn usage(cause: impl Into<String>) -> anyhow::Error {
    Rejection::Invalid(cause.into()).into()
}

pub fn code(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    let code = match (
        error.downcast_ref::<Error>(),
        error.downcast_ref::<Rejection>(),
    ) {
        (Some(Error::Rejected(rejection)), _) | (_, Some(rejection)) => match rejection {
            Rejection::Invalid(_) | Rejection::Manifest(_) => USAGE,
            Rejection::Stopped(_) => STOPPED,
            Rejection::NotYet(_) => NOT_YET,
            Rejection::Unreadable(_) => ERROR,
        },
        (Some(Error::Input(_) | Error::NoRollout { .. }), _) => USAGE,
        (Some(Error::Stale(_)), _) => NOT_YET,
        _ if error.is::<InputError>() => USAGE,
        _ => ERROR,
    };
    let label = match code {
        STOPPED => "stopped",
        NOT_YET => "not yet",
        _ => "error",
    };
    out::aside(format!("{label}: {error:#}"));
    ExitCode::from(code)
}
