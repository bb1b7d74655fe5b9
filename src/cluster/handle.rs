//! What every request to one cluster shares.

use std::sync::Arc;

use super::clock::Clock;
use super::helpers::Helpers;
use super::proxy;
use super::sign_in::SignIn;
use crate::port::Place;
use jiff::Timestamp;
use kube::config::ExecConfig;

#[derive(Clone)]
pub struct Cluster {
    pub(super) sign_in: Arc<SignIn>,
    pub(super) place: Place,
    /// The API server's address, for messages.
    pub(super) server: String,
    /// The kubeconfig's name for the user, for a server that will not say.
    pub(super) fallback_user: String,
    pub(super) clock: Arc<Clock>,
    pub(super) login: StoreLogin,
}

/// How a store's cluster was signed in to.
#[derive(Clone, Default)]
pub(super) struct StoreLogin {
    /// When the kubeconfig's own client certificate expires.
    pub expires: Option<Timestamp>,
    pub helper: Option<(Arc<Helpers>, Arc<ExecConfig>)>,
}

impl Cluster {
    pub(super) fn new(
        sign_in: SignIn,
        place: Place,
        server: String,
        fallback_user: String,
    ) -> Self {
        Self {
            sign_in: Arc::new(sign_in),
            place,
            server,
            fallback_user,
            clock: Arc::default(),
            login: StoreLogin::default(),
        }
    }
}

pub(super) fn describe_server(config: &kube::Config) -> String {
    let url = config.cluster_url.to_string();
    let server = url.trim_end_matches('/');
    match &config.proxy_url {
        Some(url) => format!("{server} through the proxy {}", proxy::name(url)),
        None => server.to_owned(),
    }
}
