//! Running the checks for a command that will not stay to see a driver do so.

use super::error::Error;
use super::session::Session;
use super::view::CATCH_UP;
use crate::port::PortError;
use crate::rollout::{Record, checks};

/// Runs the checks again if they failed last time, and stores the result.
pub async fn if_failed(session: &Session, name: &str) -> Result<(), Error> {
    let snapshot = session.view.snapshot();
    let checked = snapshot.rollout(name)?.stored.checked.as_ref();
    if checked.is_some_and(|checked| checked.failure.is_some()) {
        run_and_store(session, name).await?;
    }
    Ok(())
}

/// Runs the checks and stores what they find, whatever was stored before.
pub async fn run_and_store(session: &Session, name: &str) -> Result<(), Error> {
    let snapshot = session.view.snapshot();
    let found = snapshot.rollout(name)?;
    let findings = session.checker.run(&found.survey).await;
    let mut next = Record::clone(&found.stored);
    checks::absorb(&mut next, findings.as_ref(), session.now());
    if next == *found.stored || !found.survey.is_record_current() {
        return Ok(());
    }
    match session.records().store(next, Some(found)).await {
        Ok(()) => {
            let view = &session.view;
            view.wait_up_to(CATCH_UP, |later| later.has_replaced(found))
                .await;
        }
        // If another writer came first, that is a driver, and it runs them itself.
        Err(Error::Port(PortError::Conflict(_))) => {}
        Err(error) => {
            let text = format!("cannot store what the checks found: {error}");
            session.remarks.add(name, &text);
        }
    }
    Ok(())
}
