//! The one message of an error chain that is worth showing.

use std::error::Error;

pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    // rustls puts this before the refusals of `tls`.
    error
        .to_string()
        .trim_start_matches("other error: ")
        .to_owned()
}
