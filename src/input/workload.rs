//! Picks the document to stage, and checks it.

use k8s_openapi::Resource;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment};
use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;

use super::error::InputError;
use super::manifest::{Document, Manifest};
use super::schema::{self, Mismatch};

/// How many documents a message lists.
const MAX_LISTED: usize = 8;

/// A kind that can be staged.
struct Kind {
    name: &'static str,
    short: &'static str,
    api_version: &'static str,
    containers: &'static str,
    check: fn(&Value) -> Result<(), Mismatch>,
}

static KINDS: [Kind; 3] = [
    Kind {
        name: Deployment::KIND,
        short: "deploy",
        api_version: Deployment::API_VERSION,
        containers: "spec.template.spec.containers",
        check: schema::check::<Deployment>,
    },
    Kind {
        name: DaemonSet::KIND,
        short: "ds",
        api_version: DaemonSet::API_VERSION,
        containers: "spec.template.spec.containers",
        check: schema::check::<DaemonSet>,
    },
    Kind {
        name: Pod::KIND,
        short: "po",
        api_version: Pod::API_VERSION,
        containers: "spec.containers",
        check: schema::check::<Pod>,
    },
];

/// A document of a kind that can be staged.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    document: &'a Document,
    kind: &'static Kind,
}

impl Manifest {
    /// The one Deployment, DaemonSet or Pod, or the one that `NAME` or `KIND/NAME` picks, with its fields checked.
    pub fn workload(&self, wanted: Option<&str>) -> Result<&Document, InputError> {
        let all: Vec<_> = self.documents.iter().filter_map(Candidate::of).collect();
        if all.is_empty() {
            return Err(self.no_workload());
        }
        let only_hooks = all.iter().all(Candidate::is_helm_hook);
        let mut picked = all.clone();
        picked.retain(|candidate| match wanted {
            Some(wanted) => candidate.is_called(wanted),
            None => only_hooks || !candidate.is_helm_hook(),
        });
        match picked[..] {
            [only] => {
                only.check()?;
                Ok(only.document)
            }
            [] => Err(self.error(format!(
                "--workload {} matches no Deployment, DaemonSet or Pod; there is {}",
                wanted.unwrap_or_default(),
                list(all.iter().map(|candidate| candidate.document))
            ))),
            [first, ..] => Err(self.several_workloads(first.document, &picked)),
        }
    }

    fn no_workload(&self) -> InputError {
        for document in &self.documents {
            let kind = &document.kind;
            if let Some(meant) = schema::closest(kind, KINDS.iter().map(|kind| kind.name)) {
                return document.error_at(
                    "kind",
                    format!("unknown kind `{kind}`; did you mean `{meant}`?"),
                );
            }
        }
        let found = if self.documents.is_empty() {
            "; it is empty".to_owned()
        } else {
            let has_pods =
                |it: &Document| ["StatefulSet", "Job", "CronJob"].contains(&it.kind.as_str());
            let hint = if self.documents.iter().any(has_pods) {
                "; --stack stages any kind"
            } else {
                ""
            };
            format!(", only {}{hint}", list(self.documents.iter()))
        };
        self.error(format!("holds no Deployment, DaemonSet or Pod{found}"))
    }

    fn several_workloads(&self, first: &Document, picked: &[Candidate]) -> InputError {
        let documents = || picked.iter().map(|candidate| candidate.document);
        let are_alike =
            documents().all(|other| other.kind == first.kind && other.name == first.name);
        let fix = if are_alike {
            "keep only one in the file"
        } else {
            "pick one with --workload KIND/NAME, or stage them all with --stack"
        };
        let found = list(documents());
        self.error(format!("holds {} workloads: {found}; {fix}", picked.len()))
    }
}

fn list<'a>(documents: impl ExactSizeIterator<Item = &'a Document>) -> String {
    let more = documents.len().saturating_sub(MAX_LISTED);
    let labels: Vec<_> = documents.take(MAX_LISTED).map(label).collect();
    let listed = labels.join(", ");
    if more == 0 {
        listed
    } else {
        format!("{listed} and {more} more")
    }
}

fn label(document: &Document) -> String {
    let kind = document.kind.to_lowercase();
    format!("{kind}/{} (line {})", document.name, document.node().line())
}

impl<'a> Candidate<'a> {
    fn of(document: &'a Document) -> Option<Self> {
        let kind = KINDS.iter().find(|kind| kind.name == document.kind)?;
        Some(Self { document, kind })
    }

    /// Nearly every Helm chart has a test pod, which is a hook.
    fn is_helm_hook(&self) -> bool {
        let metadata = self.document.node().get("metadata");
        let hook = metadata.and_then(|metadata| metadata.get("annotations")?.get("helm.sh/hook"));
        hook.is_some()
    }

    /// Takes a kind as kubectl does: `Deployment`, `deployments`, `deployment.apps` or `deploy`.
    fn is_called(&self, wanted: &str) -> bool {
        let Some((kind, name)) = wanted.split_once('/') else {
            return wanted == self.document.name;
        };
        let kind = kind.to_lowercase();
        let kind = kind.trim_end_matches(".apps");
        let is_its_kind = kind == self.kind.short
            || kind
                .trim_end_matches('s')
                .eq_ignore_ascii_case(self.kind.name);
        is_its_kind && name == self.document.name
    }

    fn check(&self) -> Result<(), InputError> {
        let mut body = self.document.body()?;
        // The server wrote `status`, and a newer one may have put more in it than these types know.
        body["status"] = Value::Null;
        self.document.check_no_key_is_set_twice()?;
        self.check_api_version(&body)?;
        if let Err(mismatch) = (self.kind.check)(&body) {
            let line = self.document.node().line_of(&mismatch.path);
            return Err(self.document.error_on_line(line, mismatch.cause));
        }
        self.check_has_containers(&body)
    }

    fn check_api_version(&self, body: &Value) -> Result<(), InputError> {
        if body["apiVersion"] == self.kind.api_version {
            return Ok(());
        }
        let mut cause = format!(
            "a {} needs `apiVersion: {}`",
            self.kind.name, self.kind.api_version
        );
        if let Some(found) = body["apiVersion"].as_str() {
            cause += &format!(", not `{found}`");
        }
        Err(self.document.error_at("apiVersion", cause))
    }

    fn check_has_containers(&self, body: &Value) -> Result<(), InputError> {
        let path = self.kind.containers;
        let listed = path.split('.').fold(body, |value, key| &value[key]);
        let mut containers = listed.as_array().into_iter().flatten();
        if containers.any(|container| !container.is_null()) {
            return Ok(());
        }
        let cause = format!("this {} has no containers under {path}", self.kind.name);
        Err(self.document.error_at(path, cause))
    }
}

#[cfg(test)]
mod tests {
    use crate::input::manifest::read_manifest;
    use crate::input::source::Source;

    /// A Deployment of 9 lines, then more fields for its container.
    fn deployment(name: &str, fields: &str) -> String {
        let fields: String = fields
            .lines()
            .map(|line| format!("        {line}\n"))
            .collect();
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, creationTimestamp: null}}\nspec:\n  \
             template:\n    spec:\n      containers:\n      - name: till\n        image: pos:1\n{fields}"
        )
    }

    /// The workload as `Kind/name`, or the error.
    fn pick(text: &str, wanted: Option<&str>) -> String {
        let manifest = read_manifest(&Source::of(text)).unwrap();
        manifest.workload(wanted).map_or_else(
            |error| error.to_string(),
            |d| format!("{}/{}", d.kind, d.name),
        )
    }

    const POD: &str =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: pos}\nspec: {containers: [{name: a}]}\n";

    #[test]
    fn only_the_chosen_document_is_checked() {
        let text = format!(
            "kind: Service\nspek: 1\n---\n{}---\n{}",
            deployment("a", "imag: x"),
            deployment("b", "")
        );
        assert_eq!(pick(&text, Some("b")), "Deployment/b");
    }

    #[test]
    fn several_workloads_are_listed_and_picked_by_kind_and_name() {
        let text = format!("{}---\n{POD}", deployment("pos", ""));
        let several = "f: holds 2 workloads: deployment/pos (line 1), pod/pos (line 11); pick one with --workload";
        assert!(pick(&text, None).starts_with(several));
        assert!(pick(&text, Some("pos")).starts_with(several));
        for wanted in ["Deployment/pos", "deploy/pos", "deployments.apps/pos"] {
            assert_eq!(pick(&text, Some(wanted)), "Deployment/pos");
        }
        assert_eq!(pick(&text, Some("pod/pos")), "Pod/pos");
        assert!(pick(&text, Some("ds/pos")).starts_with("f: --workload ds/pos matches no"));
    }

    #[test]
    fn a_file_without_a_workload_says_what_it_holds() {
        let text = "kind: StatefulSet\nmetadata: {name: db}\n";
        assert_eq!(
            pick(text, None),
            "f: holds no Deployment, DaemonSet or Pod, only statefulset/db (line 1); --stack stages any kind"
        );
        assert_eq!(
            pick("# nothing\n", None),
            "f: holds no Deployment, DaemonSet or Pod; it is empty"
        );
        assert_eq!(
            pick("kind: Daemonset\n", None),
            "f:1: unknown kind `Daemonset`; did you mean `DaemonSet`?"
        );
    }

    #[test]
    fn what_kubectl_accepts_is_valid() {
        let fields = "resources: {requests: {cpu: 0.5}, limits: {cpu: 1, memory: '${store.data.memory}'}}\n\
                      env:\n- {name: A, value: }\nargs:\nimage: pos:1\nlivenessProbe: {tcpSocket: {port: http}}";
        assert_eq!(pick(&deployment("pos", fields), None), "Deployment/pos");
    }

    #[test]
    fn what_the_server_adds_is_valid() {
        let metadata = "creationTimestamp: 2025-01-02T03:04:05Z, managedFields: [{fieldsV1: {'f:spec': {.: {}}}}]";
        let text = deployment("pos", "").replace("creationTimestamp: null", metadata)
            + "status: {fromTheFuture: 1}\n";
        assert_eq!(pick(&text, None), "Deployment/pos");
    }

    #[test]
    fn a_misspelt_field_is_an_error_with_its_line_and_a_suggestion() {
        assert_eq!(
            pick(&deployment("pos", "imagePullPolcy:"), None),
            "f:10: unknown field `imagePullPolcy` in spec.template.spec.containers[0]; did you mean `imagePullPolicy`?"
        );
    }

    #[test]
    fn a_wrong_type_is_an_error_with_its_line_and_the_fix() {
        for (fields, line, cause) in [
            (
                "env:\n- name: A\n  value: 8080",
                12,
                "env[0].value must be text, not a number; put it in quotes",
            ),
            (
                "args:\n- a\n- no",
                12,
                "args[1] must be text, not a boolean; put it in quotes",
            ),
            (
                "tty: 'true'",
                10,
                "tty must be true or false, not text; remove the quotes",
            ),
            (
                "env:\n  name: A",
                10,
                "env must be a list, not a mapping; start each item with `- `",
            ),
            (
                "ports:\n- hostPort: 9999999999",
                11,
                "ports[0].hostPort is out of range",
            ),
            (
                "resources: {limits: {cpu: []}}",
                10,
                "resources.limits.cpu must be a quantity such as 500m or 1Gi",
            ),
        ] {
            let expected = format!("f:{line}: spec.template.spec.containers[0].{cause}");
            assert_eq!(pick(&deployment("pos", fields), None), expected);
        }
    }

    #[test]
    fn a_wrong_api_version_or_no_containers_is_named() {
        let old = deployment("pos", "").replace("apps/v1", "extensions/v1beta1");
        assert_eq!(
            pick(&old, None),
            "f:1: a Deployment needs `apiVersion: apps/v1`, not `extensions/v1beta1`"
        );
        assert_eq!(
            pick(&POD.replace("{name: a}", ""), None),
            "f:4: this Pod has no containers under spec.containers"
        );
    }

    #[test]
    fn a_key_set_twice_to_different_values_is_an_error() {
        assert_eq!(
            pick(&deployment("pos", "image: pos:2"), None),
            "f:10: `image` is set twice, here and on line 9"
        );
        assert!(pick(&(deployment("pos", "") + POD), None).ends_with("is a `---` missing?"));
    }
}
