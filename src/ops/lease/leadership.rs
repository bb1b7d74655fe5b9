//! Whether this process holds a Lease just now.

use tokio::sync::watch;
use tokio::time::Instant;

/// It holds the instant until which this process may act, so it lapses by itself if no renewal comes.
#[derive(Clone)]
pub struct Leadership(pub(super) watch::Receiver<Option<Instant>>);

impl Leadership {
    pub fn is_held(&self) -> bool {
        self.0.borrow().is_some_and(|until| Instant::now() < until)
    }

    /// Resolves when the Lease is taken, renewed or lost.
    pub async fn changed(&mut self) -> Result<(), watch::error::RecvError> {
        self.0.changed().await
    }
}
