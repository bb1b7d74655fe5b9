//! A client for a `Config`. It is put together here because kube's own takes no TLS settings but kube's.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderValue, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use percent_encoding::percent_decode_str;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use super::cause::root_cause;
use super::tls;

/// Each watch keeps its connection's buffer, which a long list would otherwise grow to 400 kB.
const LARGEST_READ: usize = 64 << 10;

pub fn client(config: &Config) -> Result<Client, String> {
    let tls = Tls::new(config)?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    let Some(proxy) = &config.proxy_url else {
        return over(with_timeouts(tls.wrap(tcp), config), config);
    };
    if matches!(proxy.scheme_str(), Some("socks5" | "socks5h")) {
        let socks = SocksV5::new(proxy.clone(), tcp);
        return over(with_timeouts(tls.wrap(socks), config), config);
    }
    let mut tunnel = Tunnel::new(proxy.clone(), tls.wrap(tcp));
    if let Some(password) = proxy_password(proxy) {
        tunnel = tunnel.with_auth(password);
    }
    over(with_timeouts(tls.wrap(tunnel), config), config)
}

struct Tls {
    settings: ClientConfig,
    /// The name that the certificate must hold, if it is not the URL's.
    server_name: Option<ServerName<'static>>,
}

impl Tls {
    fn new(config: &Config) -> Result<Self, String> {
        let parse = |name: &String| {
            ServerName::try_from(name.clone())
                .map_err(|_| format!("its tls-server-name `{name}` is not a host's name"))
        };
        let server_name = config.tls_server_name.as_ref().map(parse).transpose()?;
        Ok(Self {
            settings: tls::settings(config)?,
            server_name,
        })
    }

    /// Adds TLS to the connections whose URL asks for it.
    fn wrap<C>(&self, connector: C) -> HttpsConnector<C> {
        let mut builder = HttpsConnectorBuilder::new()
            .with_tls_config(self.settings.clone())
            .https_or_http();
        if let Some(name) = &self.server_name {
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name.clone()));
        }
        builder.enable_http1().wrap_connector(connector)
    }
}

fn proxy_password(proxy: &Uri) -> Option<HeaderValue> {
    let (user_and_password, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    let decoded: Vec<u8> = percent_decode_str(user_and_password).collect();
    format!("Basic {}", STANDARD.encode(decoded)).parse().ok()
}

fn with_timeouts<C>(connector: C, config: &Config) -> TimeoutConnector<C>
where
    C: tower::Service<Uri, Response: hyper::rt::Read + hyper::rt::Write + Send + Unpin> + Send,
    C::Future: Send + 'static,
    C::Error: Into<BoxError>,
{
    let mut connector = TimeoutConnector::new(connector);
    connector.set_connect_timeout(config.connect_timeout);
    connector.set_read_timeout(config.read_timeout);
    connector.set_write_timeout(config.write_timeout);
    connector.set_reset_reader_on_write(config.reset_reader_on_write);
    connector
}

fn over(
    connector: impl Connect + Clone + Send + Sync + 'static,
    config: &Config,
) -> Result<Client, String> {
    let mut pool = hyper_util::client::legacy::Client::builder(TokioExecutor::new());
    let http = pool
        .pool_timer(TokioTimer::new())
        .http1_max_buf_size(LARGEST_READ)
        .build::<_, Body>(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer().map_err(|error| root_cause(&error))?)
        .layer(
            config
                .extra_headers_layer()
                .map_err(|error| root_cause(&error))?,
        )
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, &config.default_namespace))
}
