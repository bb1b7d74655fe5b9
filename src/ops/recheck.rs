//! Running the checks for a command that will not stay to see a driver do so.

use super::error::Error;
use super::session::Session;
use super::view::CATCH_UP;
use crate::port::PortError;
use crate::rollout::engine::{self, Evidence};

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
    let evidence = Evidence::of_checks(session.checker.run(&found.status).await);
    let survey = engine::catch_up(&found.stored, &snapshot.fleet, &evidence, session.now());
    if !snapshot.is_live() || !survey.is_record_current() || survey.record == *found.stored {
        return Ok(());
    }
    match session.records().store(survey.record, Some(found)).await {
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
