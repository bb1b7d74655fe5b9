//! `[notify]`: where history is posted.

use std::fmt;

use serde::{Deserialize, Deserializer, de};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Notify {
    pub url: Url,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Json,
    Slack,
}

/// A webhook's URL is its password, so it is never printed, not even in an error. Empty for none.
#[derive(Clone, Default, PartialEq)]
pub struct Url(String);

impl Url {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

impl<'de> Deserialize<'de> for Url {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let url = String::deserialize(deserializer)?.trim().to_owned();
        let is_http = |uri: http::Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        if url.is_empty() || url.parse().is_ok_and(is_http) {
            Ok(Self(url))
        } else {
            Err(de::Error::custom("this is not an http or https URL"))
        }
    }
}
