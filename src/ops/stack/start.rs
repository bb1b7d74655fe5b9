//! What a start gathers for a stack before its release can be worked out.

use super::manifest::{Kinds, Layout};
use super::{clusters, manifest, rights, secrets};
use crate::fleet::stack::{ApiResource, Category};
use crate::ops::error::Error;
use crate::ops::files::Loaded;
use crate::ops::session::Session;
use crate::ops::vault;
use crate::port::PortError;
use crate::rollout::intent::{Origin, Start};
use crate::rollout::record::Record;
use crate::rollout::spec::{Components, Settings, Vault};

/// What the start is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It is to be stored, and so needs the rights to carry it out.
    Commit,
    /// It is compared with the record, and so needs the rollout's own key.
    Compare,
    /// It is played on a copy. A viewer may do that, and then every secret value counts as new.
    Rehearse,
    /// It is only placed, which a viewer may do.
    Preview,
}

#[derive(Default)]
pub struct Gathered {
    pub vault: Option<Vault>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Puts the stack and the Secrets to copy into `start`, and has the view watch all their kinds.
pub async fn gather(
    session: &Session,
    name: &str,
    old: Option<&Record>,
    start: &mut Start,
    files: &Loaded,
    purpose: Purpose,
) -> Result<Gathered, Error> {
    if files.workload.is_some() {
        return Err(Error::invalid(
            "--workload picks one workload, and a stack has them all",
        ));
    }
    let ports = &session.ports;
    let Settings {
        copy: copies,
        clusters,
        ..
    } = start.settings_after(old);
    let documents = files
        .manifest
        .iter()
        .flat_map(|manifest| &manifest.documents);
    let has_secrets = documents.clone().any(|it| it.kind == "Secret")
        || !copies.is_empty()
        || old.is_some_and(Record::has_secrets);
    let stores = match &clusters {
        Some(pattern) => Some(clusters::matching(session, pattern).await?),
        None => None,
    };
    let kinds = match (&files.manifest, &stores) {
        (Some(given), Some(stores)) => clusters::discover(session, stores, given).await?,
        (Some(given), None) => manifest::discover(&*ports.catalog, given).await?,
        (None, _) => Kinds::new(),
    };
    let mut resources = old.map(Record::stack_resources).unwrap_or_default();
    resources.extend(documents.filter_map(|document| manifest::staged_resource(document, &kinds)));
    resources.extend(has_secrets.then(|| Category::Secret.resource()));
    let resources = ApiResource::to_watch(&resources);
    if purpose == Purpose::Commit && !session.place().read_only && stores.is_none() {
        rights::check(&*ports.identity, &resources).await?;
    }

    let mut gathered = Gathered::default();
    if has_secrets {
        gathered.vault = Some(match purpose {
            Purpose::Preview => Vault::new(&vault::new_key()?, Default::default()),
            Purpose::Commit | Purpose::Compare => vault::open(ports, name).await?,
            Purpose::Rehearse => match vault::open(ports, name).await {
                Err(Error::Port(PortError::Forbidden { .. })) => {
                    gathered.warnings.push(
                        "Secrets cannot be read, so every secret value counts as changed"
                            .to_owned(),
                    );
                    Vault::new(&vault::new_key()?, Default::default())
                }
                opened => opened?,
            },
        });
    }

    if let Some(given) = &files.manifest {
        let layout = match stores {
            Some(_) => Layout::WholeCluster(&ports.place.namespace),
            None => Layout::OneNamespace,
        };
        let read = manifest::read(given, &kinds, gathered.vault.as_ref(), layout)?;

        start.origin = Origin::Manifest(Components::Stack(read.stack));
        gathered.notes = read.notes;
        gathered.warnings.extend(read.warnings);
    }
    for (wanted, vault) in copies.iter().zip(gathered.vault.iter().cycle()) {
        match secrets::copy(&*ports.catalog, &ports.place.namespace, wanted, vault).await {
            Err(Error::Port(PortError::Forbidden { .. })) if purpose == Purpose::Rehearse => {}
            copy => start.copies.push(copy?),
        }
    }

    match stores {
        Some(stores) => {
            let with_room = matches!(purpose, Purpose::Preview | Purpose::Rehearse);
            clusters::visit(session, name, start, stores, with_room).await
        }
        None => drop(session.view.ready_with_stack(&resources).await?),
    }
    Ok(gathered)
}
