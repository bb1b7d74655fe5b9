//! Messages for a driver's failing writes: a few, however many stores fail alike.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::fleet::write::Kind;
use crate::ops::error::Error;
use crate::port::PortError;

const REPEAT_AFTER: Duration = Duration::from_secs(15);

/// The last error that was reported for each kind of object, until that object has been written.
#[derive(Default)]
pub struct WriteErrors(HashMap<Kind, Reported>);

struct Reported {
    title: String,
    at: Instant,
}

impl WriteErrors {
    /// What there is to say of a write that has ended.
    pub fn note(&mut self, kind: Kind, title: &str, result: &Result<(), Error>) -> Option<String> {
        let last = self.0.get(&kind);
        match result {
            Ok(()) => {
                if last?.title != title {
                    return None;
                }
                self.0.remove(&kind);
                Some(format!("{title} has now been written"))
            }
            // Another writer came first, and the next plan starts from what it wrote.
            Err(Error::Port(PortError::Conflict(_))) => None,
            Err(_) if last.is_some_and(|last| last.at.elapsed() < REPEAT_AFTER) => None,
            Err(error) => {
                self.0.insert(
                    kind,
                    Reported {
                        title: title.to_owned(),
                        at: Instant::now(),
                    },
                );
                Some(format!("cannot write {title}: {error}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn stores_that_fail_alike_make_one_message_which_is_repeated_and_then_withdrawn() {
        let mut errors = WriteErrors::default();
        let mut note = |name, result: Result<(), PortError>| {
            errors
                .note(
                    Kind::Deployment,
                    &format!("Deployment {name}"),
                    &result.map_err(Error::from),
                )
                .unwrap_or_default()
        };
        let lost = || Err(PortError::Unreachable("no answer".to_owned()));
        assert_eq!(note("a", Err(PortError::Conflict(String::new()))), "");
        assert_eq!(note("a", lost()), "cannot write Deployment a: no answer");
        assert_eq!(note("b", lost()), "");
        tokio::time::sleep(REPEAT_AFTER).await;
        assert_eq!(note("b", lost()), "cannot write Deployment b: no answer");
        assert_eq!(note("c", Ok(())), "");
        assert_eq!(note("b", Ok(())), "Deployment b has now been written");
        assert_eq!(note("b", Ok(())), "");
    }
}
