//! One node of a cluster as a whole cluster, with an address, a uid, a link and a clock of its own.
//!
//! Its one namespace is `shop`, for which the real API server has `shop-NUMBER`.

mod link;
mod mapping;

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use kube::client::Body;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use self::mapping::Mapping;
use crate::api::Api;
use crate::{Cluster, User};

#[derive(Clone)]
pub struct Front {
    port: u16,
    shared: Arc<Shared>,
}

struct Shared {
    api: Api,
    tls: TlsAcceptor,
    mapping: Mapping,
    round_trip: Duration,
    is_silent: AtomicBool,
    bytes: AtomicU64,
}

impl Cluster {
    /// Its clock is `ahead` of this machine's, in its answers' dates and in the times of its objects.
    pub fn front(&self, number: usize, round_trip: Duration, ahead: SignedDuration) -> Front {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let front = Front {
            port: listener.local_addr().unwrap().port(),
            shared: Arc::new(Shared {
                api: self.api.clone(),
                tls: acceptor(self.dir()),
                mapping: Mapping { number, ahead },
                round_trip,
                is_silent: AtomicBool::new(false),
                bytes: AtomicU64::new(0),
            }),
        };
        let shared = Arc::clone(&front.shared);
        self.api.runtime.spawn(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serve(client, Arc::clone(&shared)));
            }
        });
        front
    }

    /// A kubeconfig as k3s writes one, with everything in it and named `default`, for this port on loopback.
    pub fn kubeconfig_of_a_store(&self, port: u16, user: &Value) -> String {
        let authority =
            k8s_openapi::ByteString(std::fs::read(self.credentials.authority()).unwrap());
        let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": authority});
        let config = json!({
            "clusters": [{"name": "default", "cluster": cluster}],
            "users": [{"name": "default", "user": user}],
            "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
            "current-context": "default",
        });
        config.to_string()
    }

    /// A kubeconfig's user with an admin's client certificate that ends so many days from now.
    pub fn user_with_a_certificate(&self, days: i64) -> Value {
        let [certificate, key] = self
            .credentials
            .admin_until(days)
            .map(|pem| k8s_openapi::ByteString(pem.into_bytes()));
        json!({"client-certificate-data": certificate, "client-key-data": key})
    }

    pub fn user_with_a_token(&self, user: User) -> Value {
        json!({"token": self.token(user)})
    }
}

impl Front {
    pub fn port(&self) -> u16 {
        self.port
    }

    /// While it is, it accepts connections and answers nothing.
    pub fn set_silent(&self, is_silent: bool) {
        self.shared.is_silent.store(is_silent, Ordering::Relaxed);
    }

    /// All that TCP has carried for it, in both directions and with TLS's own bytes.
    pub fn bytes(&self) -> u64 {
        self.shared.bytes.load(Ordering::Relaxed)
    }
}

fn acceptor(dir: &Path) -> TlsAcceptor {
    let chain = vec![CertificateDer::from_pem_file(dir.join("server.crt")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(dir.join("server.key")).unwrap();
    #[allow(deprecated, reason = "its successors need a second crypto library")]
    let config = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(chain, key);
    TlsAcceptor::from(Arc::new(config.unwrap()))
}

async fn serve(client: TcpStream, shared: Arc<Shared>) {
    let Ok(stream) = shared
        .tls
        .accept(link::over(client, Arc::clone(&shared)))
        .await
    else {
        return;
    };
    let service = service_fn(|request| answer(request, &shared));
    let _ = hyper::server::conn::http1::Builder::new()
        .serve_connection(TokioIo::new(stream), service)
        .await;
}

async fn answer(request: Request<Incoming>, shared: &Shared) -> Result<Response<Body>, Infallible> {
    let mut response = forward(request, shared)
        .await
        .unwrap_or_else(|| Response::builder().status(502).body(Body::empty()).unwrap());
    let date = DateTimePrinter::new()
        .timestamp_to_rfc9110_string(&(Timestamp::now() + shared.mapping.ahead));
    response
        .headers_mut()
        .insert("date", date.unwrap().parse().unwrap());
    Ok(response)
}

async fn forward(request: Request<Incoming>, shared: &Shared) -> Option<Response<Body>> {
    let mapping = &shared.mapping;
    let (head, body) = request.into_parts();
    let path = head.uri.path_and_query()?.as_str();
    if path.contains("kube-system") {
        return Some(Response::new(mapping.identity().into_bytes().into()));
    }
    let mut real = Request::builder()
        .method(&head.method)
        .uri(mapping.real_path(path));
    for name in ["accept", "content-type"] {
        if let Some(value) = head.headers.get(name) {
            real = real.header(name, value);
        }
    }
    let body = mapping.real_body(&body.collect().await.ok()?.to_bytes());
    let response = shared.api.forward(real.body(body).ok()?).await.ok()?;
    // Only that something has changed matters of a watch.
    if path.contains("watch=true") {
        return Some(response);
    }
    let (mut head, body) = response.into_parts();
    let body = mapping.shown_body(&body.collect_bytes().await.ok()?);
    head.headers.remove("content-length");
    head.headers.remove("transfer-encoding");
    Some(Response::from_parts(head, body.into()))
}
