//! A client whose credentials are fetched afresh when they expire or are refused.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{Request, Response, StatusCode};
use jiff::{SignedDuration, Timestamp};
use kube::client::{AuthError, Body};
use kube::config::AuthInfo;
use kube::{Client, Config};
use tokio::time::{Instant, timeout};

use super::busy::copy;
use super::exec::{self, Credential, Terminal};
use super::helpers::Helpers;
use super::kubeconfig::Source;
use super::transport;
use kube::config::ExecConfig;

/// A kubelet replaces a pod's token well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(5);
/// How long a request waits for a renewal, which goes on without it. Less than a watch may be silent.
const RENEWAL_WAIT: Duration = Duration::from_secs(7);
/// Between renewals that do not help. A helper may open a browser each time.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LAST_PAUSE: Duration = Duration::from_secs(30);

pub struct SignIn {
    /// As first read, with the helper or the token file still named.
    config: Config,
    /// A store's cluster has none: each visit reads its kubeconfig afresh.
    source: Option<Source>,
    helpers: Arc<Helpers>,
    current: Mutex<Arc<Signed>>,
    /// Held during a renewal, so that a dozen refused watches run the helper once.
    last: tokio::sync::Mutex<Renewal>,
}

struct Signed {
    client: Client,
    config: Config,
    expires: Option<Timestamp>,
    /// Whether the server has accepted it since a renewal was last tried.
    worked: AtomicBool,
}

struct Renewal {
    ended: Instant,
    pause: Duration,
    outcome: Result<(), String>,
}

impl SignIn {
    /// The one time that a helper may prompt.
    pub async fn first(
        config: Config,
        source: Option<Source>,
        helpers: Arc<Helpers>,
        terminal: Terminal,
    ) -> Result<Self, String> {
        let current = Mutex::new(Arc::new(
            Signed::new(config.clone(), &helpers, terminal).await?,
        ));
        let last = Renewal {
            ended: Instant::now(),
            pause: FIRST_PAUSE,
            outcome: Ok(()),
        }
        .into();
        Ok(Self {
            config,
            source,
            helpers,
            current,
            last,
        })
    }

    pub async fn send(self: &Arc<Self>, request: Request<Body>) -> kube::Result<Response<Body>> {
        self.send_by(request, |signed| Ok(signed.client.clone()))
            .await
    }

    /// With no limit on silence, which a followed log needs.
    pub async fn send_patiently(
        self: &Arc<Self>,
        request: Request<Body>,
    ) -> kube::Result<Response<Body>> {
        self.send_by(request, |signed| {
            let mut config = signed.config.clone();
            config.read_timeout = None;
            transport::client(&config).map_err(|cause| kube::Error::Service(cause.into()))
        })
        .await
    }

    async fn send_by(
        self: &Arc<Self>,
        request: Request<Body>,
        client: fn(&Signed) -> kube::Result<Client>,
    ) -> kube::Result<Response<Body>> {
        let mut signed = self.current();
        if signed.has_expired() {
            // If this fails, the server decides whether the old ones will still do.
            let _ = self.renew(&signed).await;
            signed = self.current();
        }
        let again = copy(&request);
        let mut response = client(&signed)?.send(request).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            self.renew(&signed)
                .await
                .map_err(|cause| kube::Error::Auth(AuthError::AuthExec(cause)))?;
            let refused = std::mem::replace(&mut signed, self.current());
            if !Arc::ptr_eq(&refused, &signed) {
                response = client(&signed)?.send(again).await?;
            }
        }
        if response.status() != StatusCode::UNAUTHORIZED && !signed.has_expired() {
            signed.worked.store(true, Ordering::Relaxed);
        }
        Ok(response)
    }

    fn current(&self) -> Arc<Signed> {
        Arc::clone(&self.current.lock().unwrap_or_else(PoisonError::into_inner))
    }

    async fn renew(self: &Arc<Self>, old: &Arc<Signed>) -> Result<(), String> {
        let this = Arc::clone(self);
        let old = Arc::clone(old);
        // The renewal is a task of its own, so that a request that gives up does not abandon the helper.
        let renewal = tokio::spawn(async move { this.replace(&old).await });
        match timeout(RENEWAL_WAIT, renewal).await {
            Ok(ended) => ended.map_err(|error| error.to_string())?,
            Err(_) => Err("the credential helper has yet to give new ones".to_owned()),
        }
    }

    async fn replace(&self, old: &Arc<Signed>) -> Result<(), String> {
        let mut last = self.last.lock().await;
        if !Arc::ptr_eq(old, &self.current()) {
            return Ok(());
        }
        let worked = old.worked.swap(false, Ordering::Relaxed);
        if !worked && last.ended.elapsed() < last.pause {
            return last.outcome.clone();
        }
        let outcome = Signed::new(self.reread(), &self.helpers, Terminal::Taken)
            .await
            .map(|signed| {
                *self.current.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(signed);
            });
        let pause = if worked {
            FIRST_PAUSE
        } else {
            LAST_PAUSE.min(last.pause * 2)
        };
        *last = Renewal {
            ended: Instant::now(),
            pause,
            outcome: outcome.clone(),
        };
        outcome
    }

    /// A login elsewhere may have rewritten the kubeconfig. Credentials meant for another server are not taken.
    fn reread(&self) -> Config {
        let mut config = self.config.clone();
        if let Some(Ok(now)) = self.source.as_ref().map(Source::read)
            && now.config.cluster_url == config.cluster_url
        {
            config.auth_info = now.config.auth_info;
        }
        config
    }
}

impl Signed {
    async fn new(
        mut config: Config,
        helpers: &Helpers,
        terminal: Terminal,
    ) -> Result<Self, String> {
        let user = &mut config.auth_info;
        let mut expires = None;
        if let Some(path) = user.token_file.take() {
            read_token_file(user, &path)?;
            expires = Timestamp::now().checked_add(TOKEN_FILE_LIFE).ok();
        }
        if let Some(helper) = take_helper(user) {
            let credential = exec::run(&helper, terminal).await?;
            helpers.remember(&helper, &credential).await;
            // A credential that is born expired, by this machine's clock, would be renewed for every request.
            expires = credential
                .expiration_timestamp
                .filter(|expires| Timestamp::now() < *expires);
            apply_credential(user, credential);
        }
        let client = transport::client(&config)?;
        Ok(Self {
            client,
            config,
            expires,
            worked: AtomicBool::new(false),
        })
    }

    fn has_expired(&self) -> bool {
        self.expires
            .is_some_and(|expires| expires <= Timestamp::now())
    }
}

/// kube would send the file's final newline too.
fn read_token_file(user: &mut AuthInfo, path: &str) -> Result<(), String> {
    match std::fs::read_to_string(path) {
        Ok(token) => user.token = Some(token.trim().into()),
        Err(_) if user.token.is_some() => {}
        Err(error) => return Err(format!("cannot read the token file {path}: {error}")),
    }
    Ok(())
}

/// Returns the helper if it is needed. It is taken out in any case, or kube would run it.
pub fn take_helper(user: &mut AuthInfo) -> Option<ExecConfig> {
    let has_a_certificate =
        user.client_certificate.is_some() || user.client_certificate_data.is_some();
    let has_own_credentials =
        user.token.is_some() || user.token_file.is_some() || has_a_certificate;
    user.exec.take().filter(|_| !has_own_credentials)
}

pub fn apply_credential(user: &mut AuthInfo, credential: Credential) {
    let given = |field: Option<String>| field.filter(|text| !text.is_empty());
    let base64 = |pem: String| STANDARD.encode(pem);
    user.token = given(credential.token).map(Into::into);
    user.client_certificate_data = given(credential.client_certificate_data).map(base64);
    user.client_key_data = given(credential.client_key_data)
        .map(base64)
        .map(Into::into);
}
