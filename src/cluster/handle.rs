//! What every request to one cluster shares.

use std::sync::Arc;

use super::clock::Clock;
use super::sign_in::SignIn;
use crate::port::Place;

#[derive(Clone)]
pub struct Cluster {
    pub(super) sign_in: Arc<SignIn>,
    pub(super) place: Place,
    /// The API server's address, for messages.
    pub(super) server: String,
    /// The kubeconfig's name for the user, for a server that will not say.
    pub(super) fallback_user: String,
    pub(super) clock: Arc<Clock>,
}
