//! How a broken promise is reported.

pub type Verdict = Result<(), String>;

/// Like `assert!`, but it returns the message, so that a run can add its seed and its story.
macro_rules! promise {
    ($kept:expr, $($broken:tt)*) => {
        let is_kept: bool = $kept;
        if !is_kept {
            return Err(format!($($broken)*));
        }
    };
}

pub(super) use promise;
