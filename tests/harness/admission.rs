//! An admission webhook that the real API server calls.

use std::fs;

use k8s_openapi::ByteString;
use serde_json::{Value, json};

use super::cluster::Cluster;
use super::server::{Server, tls};

impl Cluster {
    /// Denies, with `code` and `message`, every write to the Deployment of this name. It is named `policy`.
    pub fn deny_deployment(&self, name: &str, code: u16, message: &'static str) -> Server {
        let name = name.to_owned();
        let server = Server::start(Some(tls(self.dir())), move |asked, reply| {
            let request = &asked.body.parse::<Value>().unwrap()["request"];
            let status = json!({"code": code, "message": message});
            let response = json!({"uid": request["uid"], "allowed": request["name"] != name, "status": status});
            reply.json(&json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
        });
        let authority = ByteString(fs::read(self.credentials.authority()).unwrap());
        let webhook = json!({
            "name": "policy.rollwave.test",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": format!("https://127.0.0.1:{}/", server.port), "caBundle": authority},
            "rules": [{"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["*"], "resources": ["deployments"]}],
        });
        let path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
        self.request(
            "POST",
            path,
            Some(&json!({"metadata": {"name": "policy"}, "webhooks": [webhook]})),
        )
        .unwrap();
        server
    }
}
