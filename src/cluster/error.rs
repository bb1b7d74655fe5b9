//! The client's errors, in an operator's words.

use kube::client::AuthError;
use kube::core::Status;

use super::busy::is_busy;
use super::cause::root_cause;
use crate::fleet::template::FieldError;
use crate::port::PortError;

/// What was being asked for when it went wrong.
pub struct Attempt<'a> {
    pub verb: &'static str,
    pub resource: &'a str,
    pub namespace: Option<&'a str>,
    pub server: &'a str,
}

impl Attempt<'_> {
    pub fn failed(&self, error: &kube::Error) -> PortError {
        match error {
            kube::Error::Api(status) => self.answered(status),
            kube::Error::Auth(AuthError::AuthExec(cause)) => PortError::Unauthorized(cause.clone()),
            kube::Error::Auth(error) => PortError::Unauthorized(root_cause(error)),
            kube::Error::SerdeError(error) => PortError::Failed(format!(
                "its list of {} cannot be read: {error}",
                self.resource
            )),
            error => self.unreachable(&root_cause(error)),
        }
    }

    pub fn unreachable(&self, cause: &str) -> PortError {
        PortError::Unreachable(format!(
            "cannot reach the API server at {}: {}",
            self.server,
            explain(cause)
        ))
    }

    /// A gateway's answer need not be a `Status`.
    pub fn refused(&self, code: http::StatusCode, body: &[u8]) -> PortError {
        let status: Status =
            serde_json::from_slice(body).unwrap_or_else(|_| Status::failure(&code.to_string(), ""));
        self.answered(&status.with_code(code.as_u16()))
    }

    /// An apply that makes its object needs the right to create too.
    fn refused_verb(&self, message: &str) -> Option<&'static str> {
        let mut verbs = [self.verb, "create"].into_iter();
        verbs.find(|verb| message.contains(&format!(" cannot {verb} resource ")))
    }

    pub fn answered(&self, status: &Status) -> PortError {
        let message = status.message.clone();
        // A webhook chooses its own code.
        if message.starts_with("admission webhook ") && status.details.is_none() {
            return PortError::Refused {
                message,
                fields: Vec::new(),
            };
        }
        match status.code {
            code if is_busy(code) => self.unreachable(&format!("it is busy ({code}): {message}")),
            401 => PortError::Unauthorized(message),
            // Quotas and admission policies answer 403 too, but only the authorizer words it so.
            403 if let Some(verb) = self.refused_verb(&message) => {
                let scope = match self.namespace {
                    Some(namespace) => format!("in the namespace {namespace}"),
                    None => "across the cluster".to_owned(),
                };
                PortError::Forbidden {
                    verb,
                    resource: self.resource.to_owned(),
                    scope,
                }
            }
            // A right to impersonate that lapses in mid-rollout is no fault of a store.
            403 if let Some(resource) = refused_impersonation(&message) => PortError::Forbidden {
                verb: "impersonate",
                resource: resource.to_owned(),
                scope: "of that name".to_owned(),
            },
            // A namespace gets its default account a moment after it is made.
            403 if message.contains("error looking up service account")
                && message.contains("/default: ") =>
            {
                PortError::Failed(message)
            }
            500 if let Some(error) = unknown_field(&message) => PortError::Refused {
                message,
                fields: vec![error],
            },
            404 if self.verb != "create" => PortError::Conflict(message),
            409 => PortError::Conflict(message),
            408 | 410 | 500.. => PortError::Failed(message),
            _ => {
                let causes = status
                    .details
                    .iter()
                    .flat_map(|details| &details.causes)
                    .filter(|cause| !cause.field.is_empty());
                let fields = causes
                    .map(|cause| FieldError {
                        field: cause.field.clone(),
                        cause: cause.message.clone(),
                    })
                    .collect();
                PortError::Refused { message, fields }
            }
        }
    }
}

/// An apply with a field that does not fit its schema is answered as if the server had failed.
fn unknown_field(message: &str) -> Option<FieldError> {
    let (_, after_the_object) = message.split_once("failed to create typed patch object")?;
    let (_, from_the_field) = after_the_object.split_once("): ")?;
    let first = from_the_field
        .trim_start_matches("errors:")
        .trim_start()
        .lines()
        .next()?;
    let (field, cause) = first.split_once(": ").unwrap_or(("", first));
    Some(FieldError {
        field: field.trim_start_matches('.').to_owned(),
        cause: cause.to_owned(),
    })
}

fn refused_impersonation(message: &str) -> Option<&'static str> {
    let (_, resource) = message.split_once(" cannot impersonate resource \"")?;
    let known = ["users", "groups", "serviceaccounts", "uids", "userextras"];
    known.into_iter().find(|known| resource.starts_with(known))
}

/// Adds what to do about the causes that TLS words obscurely.
fn explain(cause: &str) -> String {
    const HINTS: [(&str, &str); 3] = [
        (
            "UnknownIssuer",
            "no authority of this system signed it: set certificate-authority in the kubeconfig",
        ),
        (
            "CaUsedAsEndEntity",
            "to trust the server's own certificate, set it as the certificate-authority",
        ),
        (
            "not valid for name",
            "set tls-server-name in the kubeconfig to one of those",
        ),
    ];
    match HINTS.iter().find(|(sign, _)| cause.contains(sign)) {
        Some((_, hint)) => format!("{cause} ({hint})"),
        None => cause.to_owned(),
    }
}
