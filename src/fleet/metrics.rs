//! Where Prometheus is.

use std::fmt;
use std::str::FromStr;

use super::labels;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prometheus {
    Url(String),
    /// Through the API server. The target is `NAME:PORT`, with `https:` before it for TLS.
    Service {
        namespace: String,
        target: String,
        /// Empty, or a prefix such as `/prometheus`.
        path: String,
    },
}

impl Prometheus {
    /// Whether it has a form that version 0.1.0 cannot read.
    pub fn has_service_path(&self) -> bool {
        matches!(self, Self::Service { path, .. } if !path.is_empty())
    }
}

impl FromStr for Prometheus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let after_scheme = text
            .strip_prefix("http://")
            .or(text.strip_prefix("https://"));
        let Some(address) = after_scheme else {
            return parse_service(text).ok_or_else(|| {
                format!("`{text}` is neither an http or https URL nor service/NAMESPACE/NAME:PORT[/PATH]")
            });
        };
        if address.contains(['@', '?', '#']) {
            let cause = "the URL is stored in the record, so it takes no password or query: \
                         put a token in the config";
            return Err(cause.to_owned());
        }
        if address.is_empty() || !address.chars().all(|c| c.is_ascii_graphic()) {
            return Err(format!("`{text}` is not a URL"));
        }
        Ok(Self::Url(text.trim_end_matches('/').to_owned()))
    }
}

fn parse_service(text: &str) -> Option<Prometheus> {
    let parts: Vec<&str> = text.trim_end_matches('/').split('/').collect();
    let ["service" | "svc", namespace, target, segments @ ..] = parts.as_slice() else {
        return None;
    };
    let names_are_valid =
        labels::is_dns_word(namespace) && target.split(':').all(labels::is_dns_word);
    if !names_are_valid || !segments.iter().copied().all(is_plain_segment) {
        return None;
    }
    Some(Prometheus::Service {
        namespace: namespace.to_string(),
        target: target.to_string(),
        path: segments
            .iter()
            .map(|segment| format!("/{segment}"))
            .collect(),
    })
}

/// The request carries the operator's credentials, so no segment may lead it out of the Service's proxy.
fn is_plain_segment(segment: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    segment.chars().all(is_plain) && segment.chars().any(|c| c != '.')
}

impl fmt::Display for Prometheus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url),
            Self::Service {
                namespace,
                target,
                path,
            } => write!(f, "service/{namespace}/{target}{path}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_may_have_a_path_that_stays_within_its_proxy() {
        let with = |path: &str| format!("service/monitoring/vm:8481{path}").parse::<Prometheus>();
        for path in ["", "/prometheus", "/select/0:1/prometheus"] {
            let parsed = with(&format!("{path}/")).unwrap();
            assert_eq!(
                parsed.to_string(),
                format!("service/monitoring/vm:8481{path}")
            );
            assert_eq!(parsed.has_service_path(), !path.is_empty());
        }
        for path in ["/..", "/a/../..", "/%2e%2e", "//a", "/a?b=", "/a#", "/a b"] {
            assert!(with(path).is_err(), "{path}");
        }
    }
}
