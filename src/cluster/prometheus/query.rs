//! Sends a query to Prometheus: directly, or through the API server.

use http::{StatusCode, header};
use kube::core::Status;

use super::login::signed;
use super::reply::{Problem, Reply};
use crate::cluster::busy::is_busy;
use crate::cluster::error::Attempt;
use crate::cluster::handle::Cluster;
use crate::cluster::outside::{self, Answer};
use crate::fleet::metrics::Prometheus;
use crate::fleet::{Labels, text};
use crate::port::{Login, PortError};

const QUERY: &str = "/api/v1/query";
const FORM: &str = "application/x-www-form-urlencoded";
/// Any gateway takes a URL of this length.
const SHORT_GET: usize = 4000;
/// The client cannot build a URI of 64 KiB.
const LONGEST_GET: usize = 60_000;

impl Cluster {
    pub(in crate::cluster) async fn ask_prometheus(
        &self,
        source: &Prometheus,
        login: &Login,
        query: &str,
    ) -> Result<Vec<Labels>, PortError> {
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("query", query)
            .finish();
        let answer = match source {
            Prometheus::Url(url) => {
                let request = signed(login).header(header::CONTENT_TYPE, FORM);
                outside::post(&format!("{url}{QUERY}"), request, form)
                    .await
                    .map_err(Problem::Unreachable)
            }
            Prometheus::Service {
                namespace,
                target,
                path,
            } => {
                let path =
                    format!("/api/v1/namespaces/{namespace}/services/{target}/proxy{path}{QUERY}");
                self.ask_service(namespace, &path, login, form).await
            }
        };
        answer
            .and_then(|answer| Reply::read(&answer, login))
            .map_err(|problem| match problem {
                Problem::BadQuery(message) => PortError::Refused {
                    message,
                    fields: Vec::new(),
                },
                Problem::Unreachable(cause) => {
                    PortError::Unreachable(format!("cannot reach Prometheus at {source}: {cause}"))
                }
                Problem::NoVerdict(what) => PortError::Unreachable(format!(
                    "Prometheus at {source} {}",
                    text::shorten(&what, 300)
                )),
            })
    }

    /// A GET takes only the right to read, but a gateway may refuse a long one. So a long query goes by POST if it may.
    async fn ask_service(
        &self,
        namespace: &str,
        path: &str,
        login: &Login,
        form: String,
    ) -> Result<Answer, Problem> {
        let send = |request| self.sign_in.send(request);
        if form.len() > SHORT_GET {
            let post = signed(login)
                .method("POST")
                .uri(path)
                .header(header::CONTENT_TYPE, FORM);
            let answer = outside::exchange(send, post, form.clone())
                .await
                .map_err(Problem::Unreachable)?;
            if answer.status != StatusCode::FORBIDDEN || form.len() > LONGEST_GET {
                return self.check_passed_on(answer, "create", namespace);
            }
        }
        let get = signed(login).uri(format!("{path}?{form}"));
        let answer = outside::exchange(send, get, String::new())
            .await
            .map_err(Problem::Unreachable)?;
        self.check_passed_on(answer, "get", namespace)
    }

    /// Tells the API server's own refusals from the answers of the Service.
    fn check_passed_on(
        &self,
        answer: Answer,
        verb: &'static str,
        namespace: &str,
    ) -> Result<Answer, Problem> {
        let own = serde_json::from_slice::<Status>(&answer.body).ok();
        let Some(status) = own.filter(|status| status.is_failure()) else {
            return Ok(answer);
        };
        let attempt = Attempt {
            verb,
            resource: "services/proxy",
            namespace: Some(namespace),
            server: &self.server,
        };
        // Here a 503 tells of the Service, not of the API server.
        let cause = if is_busy(status.code) {
            status.message
        } else {
            attempt.answered(&status).to_string()
        };
        Err(Problem::NoVerdict(format!("is out of reach: {cause}")))
    }
}
