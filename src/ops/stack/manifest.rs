//! From a manifest's documents to a stack.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::secrets;
use crate::fleet::stack::{ApiResource, Category, Object};
use crate::fleet::{labels, text};
use crate::input::{Document, InputError, Manifest};
use crate::ops::error::Error;
use crate::port::{Catalog, ServedKind};
use crate::rollout::spec::stack::{self, Component, Prepared, Scope, Timing};
use crate::rollout::spec::{Stack, Vault};

const TITLES_SHOWN: usize = 30;

/// By API version, the kinds that the cluster serves.
pub type Kinds = BTreeMap<String, Vec<ServedKind>>;

pub struct ReadStack {
    pub stack: Stack,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

fn api_versions(manifest: &Manifest) -> Result<BTreeSet<String>, InputError> {
    let version_of = |document: &Document| {
        let body = document.checked_body()?;
        Ok(body["apiVersion"].as_str().unwrap_or_default().to_owned())
    };
    manifest.documents.iter().map(version_of).collect()
}

pub async fn discover(catalog: &dyn Catalog, manifest: &Manifest) -> Result<Kinds, Error> {
    let mut kinds = Kinds::new();
    for version in api_versions(manifest)? {
        let served = catalog.kinds(&version).await?;
        kinds.insert(version, served);
    }
    Ok(kinds)
}

/// Adds the kinds that the manifest defines itself, for where its definitions are written too.
pub fn add_defined_kinds(manifest: &Manifest, kinds: &mut Kinds) {
    let objects = manifest
        .documents
        .iter()
        .filter_map(|document| document.checked_body().ok());
    for (resource, is_namespaced) in objects.flat_map(|body| Object::from(body).defined_kinds()) {
        let resource = Arc::new(resource);
        kinds
            .entry(resource.api_version())
            .or_default()
            .push(ServedKind {
                resource,
                is_namespaced,
            });
    }
}

/// Where a stack's objects go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout<'a> {
    /// All into a namespace that the store has to itself. Those that take none are left out.
    OneNamespace,
    /// Each into the namespace that it names, or else into this one.
    WholeCluster(&'a str),
}

impl Layout<'_> {
    fn scope_of(self, document: &Document, served: &ServedKind) -> Option<Scope> {
        match self {
            Self::OneNamespace => served.is_namespaced.then_some(Scope::Store),
            Self::WholeCluster(_) if !served.is_namespaced => Some(Scope::Namespace("".into())),
            Self::WholeCluster(unnamed) => Some(Scope::Namespace(
                document.namespace.as_deref().unwrap_or(unnamed).into(),
            )),
        }
    }
}

/// A manifest with a Secret needs a vault.
pub fn read(
    manifest: &Manifest,
    kinds: &Kinds,
    vault: Option<&Vault>,
    layout: Layout,
) -> Result<ReadStack, InputError> {
    let documents = &manifest.documents;
    let namespaces: BTreeSet<&str> = documents
        .iter()
        .filter_map(|it| it.namespace.as_deref())
        .collect();
    let mut read: Vec<(&Document, Component)> = Vec::new();
    let mut notes = Vec::new();
    let mut shared = Vec::new();
    let mut never_run = Vec::new();

    for document in documents {
        let mut body = document.checked_body()?;
        let served = find_kind(
            document,
            body["apiVersion"].as_str().unwrap_or_default(),
            kinds,
        )?;
        let resource = Arc::clone(&served.resource);
        let values = match resource.category {
            Category::Secret => secrets::hide(document, &mut body, vault)?,
            _ => BTreeMap::new(),
        };
        let object = Object::from(body);
        let title = format!("{}/{}", document.kind, object.name());
        let Some(scope) = layout.scope_of(document, served) else {
            shared.push(title);
            continue;
        };
        let namespace = scope.namespace_or("");
        if !namespace.is_empty() && !labels::is_dns_word(namespace) {
            let cause = format!(
                "{title} keeps its namespace in every store, and `{namespace}` cannot be one"
            );
            return Err(document.error_at("metadata.namespace", cause));
        }
        if is_never_run(&object) {
            never_run.push(title);
            continue;
        }
        let prepared = stack::prepare(resource, object, values, &namespaces, scope);
        let Prepared {
            component,
            notes: own,
        } = prepared
            .map_err(|error| document.error_at(&error.field, format!("{title} {error}")))?;
        if let Some((first, _)) = read
            .iter()
            .find(|(_, known)| known.is_the_same_as(&component))
        {
            let cause = format!(
                "{title} is here a second time, after {}{}",
                first.place(),
                if layout == Layout::OneNamespace {
                    ": a store has one namespace"
                } else {
                    ""
                }
            );
            return Err(document.error_at("metadata.name", cause));
        }
        notes.extend(own.into_iter().map(|note| format!("{title} {note}")));
        read.push((document, component));
    }

    let stack = Stack::new(read.into_iter().map(|(_, component)| component).collect());
    if stack.with_pods().is_empty() {
        return Err(manifest
            .error("holds no Deployment, StatefulSet, DaemonSet, Job or CronJob".to_owned()));
    }
    for (titles, what) in [
        (shared, "cluster-scoped, and left alone"),
        (never_run, "hooks that are never run"),
    ] {
        if !titles.is_empty() {
            notes.push(format!("{what}: {}", text::some_of(&titles, TITLES_SHOWN)));
        }
    }
    let warnings = match layout {
        Layout::OneNamespace => warn_of_fixed_namespaces(&stack, &namespaces),
        Layout::WholeCluster(_) => Vec::new(),
    };
    Ok(ReadStack {
        stack,
        notes,
        warnings,
    })
}

/// It is `None` for a document that no store gets, and for one that `read` refuses.
pub fn staged_resource(document: &Document, kinds: &Kinds) -> Option<Arc<ApiResource>> {
    let body = document.checked_body().ok()?;
    let served = find_kind(document, body["apiVersion"].as_str()?, kinds).ok()?;
    let is_staged = served.is_namespaced && !is_never_run(&Object::from(body));
    is_staged.then(|| Arc::clone(&served.resource))
}

pub fn knows_every_kind(manifest: &Manifest, kinds: &Kinds) -> bool {
    let is_served = |kind: &str| {
        kinds
            .values()
            .flatten()
            .any(|served| served.resource.kind == kind)
    };
    manifest
        .documents
        .iter()
        .all(|document| is_served(&document.kind))
}

fn is_never_run(object: &Object) -> bool {
    Timing::read(&object.annotations()).is_ok_and(|timing| timing.is_never_run())
}

fn find_kind<'a>(
    document: &Document,
    api_version: &str,
    kinds: &'a Kinds,
) -> Result<&'a ServedKind, InputError> {
    let kind = &document.kind;
    let served = kinds.get(api_version).map_or(&[][..], Vec::as_slice);
    if let Some(found) = served.iter().find(|served| served.resource.kind == *kind) {
        return Ok(found);
    }
    if let Some(known) = ApiResource::known().find(|known| known.kind == *kind) {
        let cause = format!(
            "a {kind} needs `apiVersion: {}`, not `{api_version}`",
            known.api_version()
        );
        return Err(document.error_at("apiVersion", cause));
    }
    let mut hint = text::suggest(
        kind,
        served.iter().map(|served| served.resource.kind.as_str()),
    );
    if hint.is_empty() {
        hint = "; if it is a custom resource, apply its definition first".to_owned();
    }
    Err(document.error_at(
        "kind",
        format!("unknown kind `{kind}` in {api_version}{hint}"),
    ))
}

/// A name such as `db.shop.svc` leads every store to one namespace, which is no store's.
fn warn_of_fixed_namespaces(stack: &Stack, namespaces: &BTreeSet<&str>) -> Vec<String> {
    let mut addresses = HashMap::new();
    for namespace in namespaces
        .iter()
        .filter(|namespace| !namespace.contains('$'))
    {
        for service in stack.of(Category::Service) {
            addresses.insert(format!("{}.{namespace}", service.name), &service.name);
        }
    }
    let mut warnings = Vec::new();
    for component in stack.components() {
        let mut found = None;
        component.as_written().edit_strings(&mut |spot, text| {
            let named = addresses.iter().filter(|(address, _)| holds_host(text, address)).min();
            if let Some((address, service)) = named.filter(|_| found.is_none()) {
                found = Some(format!(
                    "{} names {address}, which is NOT its store's Service: write {service}, or {service}.${{store.namespace}}",
                    component.field(spot.field)
                ));
            }
        });
        warnings.extend(found);
    }
    warnings
}

fn holds_host(text: &str, address: &str) -> bool {
    let mut hosts = text.split(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter));
    hosts.any(|host| {
        let before_the_domain = host.split(".svc").next().unwrap_or(host);
        before_the_domain == address || before_the_domain.ends_with(&format!(".{address}"))
    })
}
