//! Any object as JSON. A `resource` is a plural, such as `deployments`. The namespace is ignored where the resource
//! has none, and an empty one lists them all.

use std::path::Path;

use serde_json::{Value, json};

use super::api::{APPLY, ApiError, Call, STRATEGIC, items, must, text};
use super::cluster::Cluster;
use super::credentials::User;
use super::server::percent_encoded;

#[derive(Clone)]
pub struct Resource {
    api_version: String,
    kind: String,
    plural: String,
    namespaced: bool,
}

impl Resource {
    fn collection(&self, namespace: &str) -> String {
        let (root, plural) = (root(&self.api_version), &self.plural);
        if self.namespaced && !namespace.is_empty() {
            format!("{root}/namespaces/{namespace}/{plural}")
        } else {
            format!("{root}/{plural}")
        }
    }
}

fn root(api_version: &str) -> String {
    format!(
        "/{}/{api_version}",
        if api_version.contains('/') {
            "apis"
        } else {
            "api"
        }
    )
}

impl Cluster {
    /// For what the other calls do not cover, and for a request that may be refused. `PATCH` is a JSON merge patch.
    pub fn request(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Value, ApiError> {
        self.api.request(method, path, body)
    }

    #[track_caller]
    pub fn get(&self, resource: &str, namespace: &str, name: &str) -> Option<Value> {
        match self.request("GET", &self.path(resource, namespace, name), None) {
            Err(error) if error.code == 404 => None,
            answer => Some(must(answer)),
        }
    }

    /// The objects that match a label selector, which may be empty.
    #[track_caller]
    pub fn list(&self, resource: &str, namespace: &str, selector: &str) -> Vec<Value> {
        let selector = percent_encoded(selector);
        let path = format!(
            "{}?labelSelector={selector}",
            self.resource(resource).collection(namespace)
        );
        match must(self.request("GET", &path, None))["items"].take() {
            Value::Array(objects) => objects,
            _ => Vec::new(),
        }
    }

    /// The object's own namespace wins over `namespace`.
    #[track_caller]
    pub fn create(&self, namespace: &str, object: &Value) -> Value {
        must(self.request("POST", &self.collection_of(object, namespace), Some(object)))
    }

    /// As `create`, several at a time.
    #[track_caller]
    pub fn create_all(&self, namespace: &str, objects: &[Value]) {
        let calls = objects
            .iter()
            .map(|object| Call::new("POST", &self.collection_of(object, namespace), Some(object)));
        for answer in self.api.call_all(calls.collect()) {
            must(answer);
        }
    }

    /// A JSON merge patch: it replaces lists whole.
    #[track_caller]
    pub fn patch(&self, resource: &str, namespace: &str, name: &str, patch: &Value) -> Value {
        must(self.request("PATCH", &self.path(resource, namespace, name), Some(patch)))
    }

    /// A strategic merge patch: it merges containers and the like by name.
    #[track_caller]
    pub fn patch_strategic(
        &self,
        resource: &str,
        namespace: &str,
        name: &str,
        patch: &Value,
    ) -> Value {
        must(self.api.call(Call::patch(
            STRATEGIC,
            &self.path(resource, namespace, name),
            patch,
        )))
    }

    /// Does not wait for the object to go.
    #[track_caller]
    pub fn delete(&self, resource: &str, namespace: &str, name: &str) {
        must(self.request("DELETE", &self.path(resource, namespace, name), None));
    }

    /// Applies each document on the server side, in `namespace` unless it names its own.
    #[track_caller]
    pub fn apply(&self, namespace: &str, yaml: &str) {
        let documents: Vec<Value> =
            serde_saphyr::from_multiple(yaml).unwrap_or_else(|error| panic!("bad YAML: {error}"));
        for object in documents.iter().filter(|document| !document.is_null()) {
            let name = text(&object["metadata"]["name"]);
            let path = format!(
                "{}/{name}?fieldManager=harness&force=true",
                self.collection_of(object, namespace)
            );
            must(self.api.call(Call::patch(APPLY, &path, object)));
            if object["kind"] == "Namespace" {
                self.wait_for_account(name);
            }
        }
    }

    #[track_caller]
    pub fn apply_file(&self, namespace: &str, file: impl AsRef<Path>) {
        let file = file.as_ref();
        let yaml = std::fs::read_to_string(file)
            .unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.apply(namespace, &yaml);
    }

    /// Returns once pods can be created in it.
    #[track_caller]
    pub fn create_namespace(&self, name: &str) {
        self.create(
            "",
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
        );
        self.wait_for_account(name);
    }

    /// Binds a `Role` or a `ClusterRole`, in a namespace or, with an empty one, everywhere. The API server learns of
    /// it a moment later: wait for `can`.
    #[track_caller]
    pub fn bind(&self, user: User, namespace: &str, role_kind: &str, role: &str) {
        let binding = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": if namespace.is_empty() { "ClusterRoleBinding" } else { "RoleBinding" },
            "metadata": {"generateName": format!("{}-", user.name())},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": role_kind, "name": role},
            "subjects": [{"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": user.name()}],
        });
        self.create(namespace, &binding);
    }

    /// Whether the roles bound to `user` allow a request.
    #[track_caller]
    pub fn can(&self, user: User, verb: &str, resource: &str, namespace: &str) -> bool {
        let api_version = self.resource(resource).api_version;
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        let asked =
            json!({"verb": verb, "group": group, "resource": resource, "namespace": namespace});
        let review = json!({"spec": {"user": user.name(), "groups": user.groups(), "resourceAttributes": asked}});
        let answer = must(self.request(
            "POST",
            "/apis/authorization.k8s.io/v1/subjectaccessreviews",
            Some(&review),
        ));
        answer["status"]["allowed"] == true
    }

    fn path(&self, resource: &str, namespace: &str, name: &str) -> String {
        format!("{}/{name}", self.resource(resource).collection(namespace))
    }

    fn resource(&self, plural: &str) -> Resource {
        self.find(&|resource| resource.plural == plural)
            .unwrap_or_else(|| panic!("the server has no `{plural}`"))
    }

    fn collection_of(&self, object: &Value, namespace: &str) -> String {
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let resource =
            self.find(&|resource| resource.api_version == api_version && resource.kind == kind);
        let resource = resource
            .unwrap_or_else(|| panic!("the server has no kind `{kind}` in `{api_version}`"));
        resource.collection(
            object["metadata"]["namespace"]
                .as_str()
                .unwrap_or(namespace),
        )
    }

    fn find(&self, wanted: &dyn Fn(&Resource) -> bool) -> Option<Resource> {
        let look = || {
            self.resources
                .lock()
                .unwrap()
                .iter()
                .find(|resource| wanted(resource))
                .cloned()
        };
        look().or_else(|| {
            let discovered = self.discover();
            *self.resources.lock().unwrap() = discovered;
            look()
        })
    }

    fn discover(&self) -> Vec<Resource> {
        let groups = must(self.request("GET", "/apis", None));
        let versions = items(&groups["groups"])
            .iter()
            .flat_map(|group| items(&group["versions"]));
        let versions =
            std::iter::once("v1").chain(versions.map(|version| text(&version["groupVersion"])));
        let calls = versions
            .map(|version| Call::new("GET", &root(version), None))
            .collect();
        let mut resources = Vec::new();
        for list in self.api.call_all(calls).into_iter().flatten() {
            for entry in items(&list["resources"])
                .iter()
                .filter(|entry| !text(&entry["name"]).contains('/'))
            {
                resources.push(Resource {
                    api_version: text(&list["groupVersion"]).to_owned(),
                    kind: text(&entry["kind"]).to_owned(),
                    plural: text(&entry["name"]).to_owned(),
                    namespaced: entry["namespaced"] == true,
                });
            }
        }
        resources
    }
}
