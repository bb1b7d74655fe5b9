//! Where Prometheus is.

use std::fmt;
use std::str::FromStr;

use super::labels;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prometheus {
    Url(String),
    /// Through the API server. The target is `NAME:PORT`, with `https:` before it for TLS.
    Service {
        namespace: String,
        target: String,
    },
}

impl FromStr for Prometheus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(rest) = text.strip_prefix("http://").or(text.strip_prefix("https://")) {
            return match rest {
                _ if rest.contains(['@', '?', '#']) => {
                    Err("the URL is stored in the record, so it takes no password or query: use a Service instead"
                        .to_owned())
                }
                _ if rest.is_empty() || !rest.chars().all(|c| c.is_ascii_graphic()) => {
                    Err(format!("`{text}` is not a URL"))
                }
                _ => Ok(Self::Url(text.trim_end_matches('/').to_owned())),
            };
        }
        match text.split('/').collect::<Vec<_>>()[..] {
            ["service" | "svc", namespace, target] if target.split(':').chain([namespace]).all(labels::is_dns_word) => {
                Ok(Self::Service { namespace: namespace.to_owned(), target: target.to_owned() })
            }
            _ => Err(format!("`{text}` is neither an http or https URL nor service/NAMESPACE/NAME:PORT")),
        }
    }
}

impl fmt::Display for Prometheus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url),
            Self::Service { namespace, target } => write!(f, "service/{namespace}/{target}"),
        }
    }
}
