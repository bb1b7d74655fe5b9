//! Credentials for a server beside the cluster.

use std::fmt;

/// What goes with each query to one Prometheus.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Login {
    /// With a user, the token is the password of basic authentication.
    pub user: Option<String>,
    pub token: Option<Secret>,
    /// The header's name, and its value.
    pub tenant: Option<(String, Secret)>,
}

/// A header's value that is never printed.
#[derive(Clone, PartialEq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        if text.is_empty() {
            return Err("is empty");
        }
        if text.contains(char::is_control) {
            return Err("holds a line break or another control character");
        }
        Ok(Self(text.to_owned()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(hidden)")
    }
}
