//! The Kubernetes objects in a file.

use std::sync::Arc;

use serde_json::Value;

use super::error::{Fault, InputError};
use super::source::Source;
use super::yaml::{self, Node, Tree};

/// The API server takes no larger request.
const MAX_OBJECT_BYTES: usize = 3 << 20;

/// A file's objects in order, with lists unpacked and empty documents left out.
#[derive(Debug, Clone)]
pub struct Manifest {
    pub documents: Vec<Document>,
    /// What errors about the whole call it.
    name: String,
}

#[derive(Debug)]
struct File {
    name: String,
    tree: Tree,
}

/// One object.
#[derive(Debug, Clone)]
pub struct Document {
    pub kind: String,
    /// Empty if the object has none.
    pub name: String,
    pub namespace: Option<String>,
    file: Arc<File>,
    /// Where the file's tree holds the object.
    offset: usize,
    /// Where it holds the list that the object is an item of.
    list_offset: Option<usize>,
}

/// Reads YAML or JSON as kubectl does. Fields are checked later, and only those of [`Manifest::workload`].
pub fn read_manifest(source: &Source) -> Result<Manifest, InputError> {
    let in_file = |fault: Fault| fault.in_file(&source.name);
    let file = Arc::new(File {
        name: source.name.clone(),
        tree: yaml::parse(&source.text).map_err(in_file)?,
    });
    let mut manifest = Manifest {
        documents: Vec::new(),
        name: source.name.clone(),
    };
    for root in Node::roots(&file.tree) {
        manifest.add(&file, root, None).map_err(in_file)?;
    }
    Ok(manifest)
}

/// The list that an object is an item of.
#[derive(Clone, Copy)]
struct List<'a> {
    offset: usize,
    /// The API's own lists, such as a DeploymentList, state the type once for all their items.
    item_kind: &'a str,
}

impl Manifest {
    /// The objects of several files, in their order.
    pub fn join(name: String, parts: Vec<Self>) -> Self {
        let documents = parts.into_iter().flat_map(|part| part.documents).collect();
        Self { documents, name }
    }

    /// An error about the whole manifest.
    pub fn error(&self, cause: String) -> InputError {
        InputError::new(&self.name, None, cause)
    }

    fn add(&mut self, file: &Arc<File>, object: Node, list: Option<List>) -> Result<(), Fault> {
        if object.is_null() {
            return Ok(());
        }
        if !object.is_map() {
            let cause = "this is not a Kubernetes object, which has `apiVersion` and `kind`";
            return Err(Fault::new(object.line(), cause));
        }
        let listed_kind = list.map_or("", |list| list.item_kind);
        let kind = text(object, "kind").unwrap_or(listed_kind);
        if kind.is_empty() {
            let cause = "this document has no `kind`, so it is not a Kubernetes object";
            return Err(Fault::new(object.line(), cause));
        }
        if let Some(item_kind) = kind.strip_suffix("List")
            && let Some(items) = object.get("items")
        {
            let list = List {
                offset: object.offset,
                item_kind,
            };
            return items
                .items()
                .try_for_each(|item| self.add(file, item, Some(list)));
        }

        let metadata = |key| text(object.get("metadata")?, key).map(str::to_owned);
        self.documents.push(Document {
            kind: kind.to_owned(),
            name: metadata("name").unwrap_or_default(),
            namespace: metadata("namespace"),
            file: Arc::clone(file),
            offset: object.offset,
            list_offset: list.map(|list| list.offset),
        });
        Ok(())
    }
}

fn text<'a>(map: Node<'a>, key: &str) -> Option<&'a str> {
    map.get(key)?.as_str().filter(|text| !text.is_empty())
}

impl Document {
    /// What kubectl would read, nulls and `status` included. It is built anew at each call.
    pub fn body(&self) -> Result<Value, InputError> {
        let object = self.node();
        if object.size() > MAX_OBJECT_BYTES {
            let limit = MAX_OBJECT_BYTES >> 20;
            let cause = format!(
                "this {} is larger than the API server's limit of {limit} MiB",
                self.kind
            );
            return Err(self.error_on_line(object.line(), cause));
        }
        let mut body = object.to_json();
        if text(object, "kind").is_none()
            && let Some(offset) = self.list_offset
        {
            body["kind"] = self.kind.as_str().into();
            body["apiVersion"] = text(Node { offset, ..object }, "apiVersion").into();
        }
        Ok(body)
    }

    /// An error at the line of a field path in the API server's notation, such as `spec.containers[0].image` or
    /// `metadata.labels[app]`, or else of its nearest ancestor that is present.
    pub fn error_at(&self, path: &str, cause: impl Into<String>) -> InputError {
        // A Pod is staged as a Deployment's template, and the server names its fields so.
        let path = if self.kind == "Pod" {
            path.strip_prefix("spec.template.").unwrap_or(path)
        } else {
            path
        };
        self.error_on_line(self.node().line_of(path), cause)
    }

    /// Such as `db.yaml:12`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.file.name, self.node().line())
    }

    /// kubectl keeps the later value. That is how a forgotten `---` or a second `env:` loses half a workload.
    pub(super) fn check_no_key_is_set_twice(&self) -> Result<(), InputError> {
        let Some(conflict) = self.node().conflict() else {
            return Ok(());
        };
        let mut cause = format!(
            "`{}` is set twice, here and on line {}",
            conflict.key, conflict.first_line
        );
        if ["apiVersion", "kind", "metadata"].contains(&conflict.key) {
            cause += "; is a `---` missing?";
        }
        Err(self.error_on_line(conflict.second_line, cause))
    }

    pub(super) fn error_on_line(&self, line: usize, cause: impl Into<String>) -> InputError {
        InputError::new(&self.file.name, Some(line), cause)
    }

    pub(super) fn node(&self) -> Node<'_> {
        Node {
            tree: &self.file.tree,
            offset: self.offset,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<Document> {
        read_manifest(&Source::of(text)).unwrap().documents
    }

    #[test]
    fn lists_are_unpacked_and_empty_documents_skipped() {
        let documents = read(
            "---\n# Source: empty.yaml\n---\nkind: Service\nmetadata: {name: a, namespace: shop}\n---\n\
             kind: List\nitems:\n- kind: Pod\n  metadata: {name: b}\n---\n",
        );
        let found: Vec<_> = documents
            .iter()
            .map(|d| (&*d.kind, &*d.name, d.namespace.as_deref(), d.node().line()))
            .collect();
        assert_eq!(
            found,
            [("Service", "a", Some("shop"), 4), ("Pod", "b", None, 9)]
        );
    }

    #[test]
    fn items_of_a_typed_list_take_its_type() {
        let documents =
            read(r#"{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [{"spec": {}}]}"#);
        assert_eq!(
            documents[0].body().unwrap(),
            serde_json::json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {}})
        );
    }

    #[test]
    fn an_object_that_the_api_server_would_not_take_has_no_body() {
        let documents = read(&format!(
            "\nkind: Pod\nspec: {}",
            "x".repeat(MAX_OBJECT_BYTES)
        ));
        assert_eq!(
            documents[0].body().unwrap_err().to_string(),
            "f:2: this Pod is larger than the API server's limit of 3 MiB"
        );
    }

    #[test]
    fn what_is_no_object_is_refused_at_its_line() {
        let error = |text| read_manifest(&Source::of(text)).unwrap_err().to_string();
        assert!(
            error("kind: Pod\n---\nreplicaCount: 1\n")
                .starts_with("f:3: this document has no `kind`")
        );
        assert!(error("node,till\ns1,7\n").starts_with("f:1: this is not a Kubernetes object"));
    }

    #[test]
    fn a_field_path_leads_to_its_line_or_that_of_its_nearest_ancestor() {
        let documents = read(
            "kind: Pod\nmetadata:\n  labels:\n    app: a\n    app.kubernetes.io/name: b\nspec:\n  containers:\n  \
             - name: a\n  - name: b\n    resources:\n      requests:\n        cpu: 1\n",
        );
        for (path, line) in [
            ("metadata.labels[app.kubernetes.io/name]", 5),
            ("metadata.labels.app.kubernetes.io/name", 5),
            ("spec.containers[1].resources.requests[cpu]", 12),
            ("spec.template.spec.containers[1].image", 9),
            ("spec.containers[7].name", 7),
            ("specs", 1),
            ("", 1),
        ] {
            assert_eq!(
                documents[0].error_at(path, "bad").to_string(),
                format!("f:{line}: bad"),
                "{path}"
            );
        }
    }
}
