//! Reads the answer to a query, from Prometheus or a server that speaks its API.

use http::StatusCode;
use serde::Deserialize;

use super::login::hide;
use crate::cluster::outside::Answer;
use crate::fleet::Labels;
use crate::port::Login;

#[derive(Debug, PartialEq)]
pub enum Problem {
    BadQuery(String),
    Unreachable(String),
    /// It reads on from the server's name.
    NoVerdict(String),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reply {
    status: String,
    error_type: String,
    error: String,
    warnings: Option<Vec<String>>,
    /// VictoriaMetrics sets it, in place of a warning, when some of its storage did not answer.
    is_partial: bool,
    data: Option<Data>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    result_type: String,
    result: serde_json::Value,
}

#[derive(Deserialize)]
struct Series {
    metric: Labels,
}

impl Reply {
    /// The labels of each series.
    pub fn read(answer: &Answer, login: &Login) -> Result<Vec<Labels>, Problem> {
        let reply: Self = serde_json::from_slice(&answer.body).unwrap_or_default();
        if matches!(
            answer.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        ) {
            let cause = if *login == Login::default() {
                "the config has no token or tenant for this address"
            } else {
                "it does not accept the config's token or tenant"
            };
            return Err(Problem::NoVerdict(format!(
                "answered {}: {cause}",
                answer.status
            )));
        }
        match reply.status.as_str() {
            "success" if answer.status.is_success() => reply.series(login),
            "error" if reply.error_type == "bad_data" => {
                Err(Problem::BadQuery(hide(login, &reply.error)))
            }
            "error" => Err(Problem::NoVerdict(format!(
                "failed: {}",
                hide(login, &reply.error)
            ))),
            _ => Err(Problem::NoVerdict(format!(
                "answered {}, and not as Prometheus does",
                answer.status
            ))),
        }
    }

    fn series(self, login: &Login) -> Result<Vec<Labels>, Problem> {
        // A partial answer may lack the very series that would fail.
        if self.is_partial {
            return Err(Problem::NoVerdict("gave a partial answer".to_owned()));
        }
        // Some versions list their hints among the warnings.
        if let Some(warning) = self
            .warnings
            .iter()
            .flatten()
            .find(|warning| !warning.starts_with("PromQL info:"))
        {
            return Err(Problem::NoVerdict(format!(
                "warns: {}",
                hide(login, warning)
            )));
        }
        let Data {
            result_type,
            result,
        } = self.data.unwrap_or_default();
        if result_type != "vector" {
            let kind = hide(login, &result_type);
            return Err(Problem::BadQuery(format!(
                "it gives a {kind}, not the series of a comparison"
            )));
        }
        match Vec::<Series>::deserialize(result) {
            Ok(all) => Ok(all.into_iter().map(|series| series.metric).collect()),
            Err(error) => {
                let cause = hide(login, &error.to_string());
                Err(Problem::NoVerdict(format!(
                    "gave an answer that cannot be read: {cause}"
                )))
            }
        }
    }
}
