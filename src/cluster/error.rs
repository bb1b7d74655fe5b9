//! The client's errors, in an operator's words.

use kube::core::Status;

use crate::fleet::template::FieldError;
use crate::port::PortError;

/// What was being asked for when it went wrong.
pub struct Attempt<'a> {
    pub verb: &'static str,
    pub resource: &'static str,
    pub namespace: Option<&'a str>,
    pub server: &'a str,
}

impl Attempt<'_> {
    pub fn failed(&self, error: &kube::Error) -> PortError {
        match error {
            kube::Error::Api(status) => self.answered(status),
            kube::Error::Auth(error) => PortError::Unauthorized(root_cause(error)),
            kube::Error::SerdeError(error) => {
                PortError::Failed(format!("its list of {} cannot be read: {error}", self.resource))
            }
            error => self.unreachable(&root_cause(error)),
        }
    }

    pub fn unreachable(&self, cause: &str) -> PortError {
        let hint = if cause.contains("UnsupportedCertVersion") {
            " (an X.509 v1 certificate is not supported: issue a v3 one)"
        } else {
            ""
        };
        PortError::Unreachable(format!("cannot reach the API server at {}: {cause}{hint}", self.server))
    }

    pub fn answered(&self, status: &Status) -> PortError {
        let message = status.message.clone();
        match status.code {
            401 => PortError::Unauthorized(message),
            // Quotas and admission policies answer 403 too, but only the authorizer words it so.
            403 if message.contains(&format!(" cannot {} resource ", self.verb)) => {
                let scope = self.namespace.map_or_else(
                    || "across the cluster".to_owned(),
                    |namespace| format!("in the namespace {namespace}"),
                );
                PortError::Forbidden { verb: self.verb, resource: self.resource, scope }
            }
            404 if self.verb != "create" => PortError::Conflict(message),
            409 => PortError::Conflict(message),
            408 | 410 | 429 | 500.. => PortError::Failed(message),
            _ => {
                let causes =
                    status.details.iter().flat_map(|details| &details.causes).filter(|cause| !cause.field.is_empty());
                let fields = causes
                    .map(|cause| FieldError { field: cause.field.clone(), cause: cause.message.clone() })
                    .collect();
                PortError::Refused { message, fields }
            }
        }
    }
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
