//! The Kubernetes objects in a file.

use serde_json::Value;

use super::error::Fault;
use super::tree::Node;
use super::{InputError, Source, yaml};

/// A file's objects in order, with lists unpacked and empty documents left out.
#[derive(Debug, Clone)]
pub struct Manifest {
    pub documents: Vec<Document>,
    pub(super) file: String,
}

/// One object.
#[derive(Debug, Clone)]
pub struct Document {
    pub kind: String,
    /// Empty if the object has none.
    pub name: String,
    pub namespace: Option<String>,
    pub line: usize,
    /// What kubectl would read, nulls and `status` included.
    pub body: Value,
    pub(super) file: String,
    pub(super) tree: Node,
}

/// Reads YAML or JSON as kubectl does. Fields are checked later, and only those of [`Manifest::workload`].
pub fn read_manifest(source: &Source) -> Result<Manifest, InputError> {
    let mut manifest = Manifest {
        documents: Vec::new(),
        file: source.name.clone(),
    };
    yaml::parse(&source.text)
        .and_then(|trees| trees.iter().try_for_each(|tree| manifest.add(tree, None)))
        .map_err(|fault| fault.in_file(&source.name))?;
    Ok(manifest)
}

impl Manifest {
    fn add(&mut self, tree: &Node, list: Option<&Node>) -> Result<(), Fault> {
        if tree.is_null() {
            return Ok(());
        }
        if !tree.is_map() {
            return Err(Fault::new(
                tree.line,
                "this is not a Kubernetes object, which has `apiVersion` and `kind`",
            ));
        }
        // The API's own lists, such as a DeploymentList, state the type once for all their items.
        let listed_kind = list
            .and_then(|list| text(list, "kind")?.strip_suffix("List"))
            .filter(|kind| !kind.is_empty());
        let Some(kind) = text(tree, "kind").or(listed_kind) else {
            return Err(Fault::new(
                tree.line,
                "this document has no `kind`, so it is not a Kubernetes object",
            ));
        };
        if let Some(items) = tree.get("items").filter(|_| kind.ends_with("List")) {
            return items
                .items()
                .iter()
                .try_for_each(|item| self.add(item, Some(tree)));
        }

        let mut body = tree.to_json();
        if text(tree, "kind").is_none() {
            body["kind"] = kind.into();
            body["apiVersion"] = list.and_then(|list| text(list, "apiVersion")).into();
        }
        let metadata = |key| text(tree.get("metadata")?, key).map(str::to_owned);
        self.documents.push(Document {
            kind: kind.to_owned(),
            name: metadata("name").unwrap_or_default(),
            namespace: metadata("namespace"),
            line: tree.line,
            body,
            file: self.file.clone(),
            tree: tree.clone(),
        });
        Ok(())
    }
}

fn text<'a>(map: &'a Node, key: &str) -> Option<&'a str> {
    map.get(key)?.as_str().filter(|text| !text.is_empty())
}

impl Document {
    /// An error at the line of a field path in the API server's notation, such as `spec.containers[0].image` or
    /// `metadata.labels[app]`, or else of its nearest ancestor that is present.
    pub fn error_at(&self, path: &str, cause: impl Into<String>) -> InputError {
        // A Pod is staged as a Deployment's template, and the server names its fields so.
        let path = path
            .strip_prefix("spec.template.")
            .filter(|_| self.kind == "Pod")
            .unwrap_or(path);
        InputError::new(&self.file, Some(self.tree.line_of(path)), cause)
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
            .map(|d| (&*d.kind, &*d.name, d.namespace.as_deref(), d.line))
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
            documents[0].body,
            serde_json::json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {}})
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
