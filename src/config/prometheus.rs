//! `[prometheus."WHERE"]`: how to sign in to one server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use http::HeaderName;
use serde::{Deserialize, Deserializer, de};

use crate::fleet::metrics::Prometheus;
use crate::input::Source;
use crate::port::{Login, Secret};

/// As Mimir and Cortex name it.
const TENANT_HEADER: &str = "x-scope-orgid";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "BTreeMap<Address, Server>")]
pub struct Servers(BTreeMap<Address, Server>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Address(Prometheus);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
struct Server {
    #[serde(deserialize_with = "secret")]
    token: Option<Secret>,
    token_file: Option<PathBuf>,
    user: Option<String>,
    #[serde(deserialize_with = "secret")]
    tenant: Option<Secret>,
    #[serde(deserialize_with = "header_name")]
    tenant_header: Option<HeaderName>,
}

impl Servers {
    /// Anyone who can edit ConfigMaps can put another server in a record, so only this very address gets its login.
    /// The token's file is read each time, as it may be rotated.
    pub fn login(&self, source: &Prometheus) -> Result<Login, String> {
        let Some(server) = self.0.get(&Address(source.clone())) else {
            return Ok(Login::default());
        };
        let token = match &server.token_file {
            Some(path) => Some(read_token(path)?),
            None => server.token.clone(),
        };
        let header = server
            .tenant_header
            .as_ref()
            .map_or(TENANT_HEADER, HeaderName::as_str);
        let tenant = server
            .tenant
            .clone()
            .map(|tenant| (header.to_owned(), tenant));
        Ok(Login {
            user: server.user.clone(),
            token,
            tenant,
        })
    }

    /// Makes the paths mean the same from whatever folder a command is run in.
    pub(super) fn resolve_paths(&mut self, config_folder: &Path) {
        for path in self
            .0
            .values_mut()
            .filter_map(|server| server.token_file.as_mut())
        {
            if let Ok(rest) = path.strip_prefix("~")
                && let Some(home) = std::env::home_dir()
            {
                *path = home.join(rest);
            } else {
                *path = config_folder.join(&path);
            }
        }
    }
}

fn read_token(path: &Path) -> Result<Secret, String> {
    let source =
        Source::read(path).map_err(|error| format!("cannot read the token-file {error}"))?;
    Secret::new(&source.text).map_err(|cause| format!("the token in {} {cause}", path.display()))
}

impl TryFrom<BTreeMap<Address, Server>> for Servers {
    type Error = String;

    fn try_from(servers: BTreeMap<Address, Server>) -> Result<Self, String> {
        for (Address(address), server) in &servers {
            server
                .check(address)
                .map_err(|cause| format!("[prometheus.\"{address}\"] {cause}"))?;
        }
        Ok(Self(servers))
    }
}

impl Server {
    fn check(&self, address: &Prometheus) -> Result<(), &'static str> {
        let has_token = self.token.is_some() || self.token_file.is_some();
        if self.token.is_some() && self.token_file.is_some() {
            return Err("has both a token and a token-file: keep one");
        }
        if has_token && matches!(address, Prometheus::Service { .. }) {
            return Err(
                "cannot have a token, as the API server passes none on to a Service: use a URL",
            );
        }
        if self.user.is_some() && !has_token {
            return Err("has a user, whose password must be given as token or token-file");
        }
        if self.tenant_header.is_some() && self.tenant.is_none() {
            return Err("has a tenant-header but no tenant");
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let advise = |cause| {
            de::Error::custom(format!(
                "{cause}; name the server as in [prometheus.\"https://HOST\"]"
            ))
        };
        String::deserialize(deserializer)?
            .parse()
            .map(Self)
            .map_err(advise)
    }
}

/// Takes any value, because serde's own message for a wrong type would quote it.
fn secret<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Secret>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        _ => return Err(de::Error::custom("it must be in quotes")),
    };
    Secret::new(&text)
        .map(Some)
        .map_err(|cause| de::Error::custom(format!("it {cause}")))
}

fn header_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<HeaderName>, D::Error> {
    let name: HeaderName = String::deserialize(deserializer)?
        .trim()
        .parse()
        .map_err(de::Error::custom)?;
    if name == http::header::AUTHORIZATION || name.as_str().starts_with("impersonate-") {
        return Err(de::Error::custom(format!(
            "{name} is for signing in, and cannot name a tenant"
        )));
    }
    Ok(Some(name))
}
