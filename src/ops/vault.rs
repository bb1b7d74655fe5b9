//! Keeps a rollout's secret values, and the key of their digests, in Secrets beside its record.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use ring::rand::{SecureRandom, SystemRandom};

use super::error::Error;
use crate::fleet::stack::{Category, Edit, Object, OthersFields, SecretPart, StackWrite};
use crate::fleet::{Labels, Write, labels};
use crate::port::{PortError, Ports, Secrets, StoredSecret};
use crate::rollout::intent::Rejection;
use crate::rollout::record::Record;
use crate::rollout::spec::{Vault, later, names, vault};

/// Their role among a rollout's objects.
const ROLE: &str = "secrets";
const KEY: &str = "key";
const KEY_BYTES: usize = 32;
/// This is well under the 1 MiB that a Secret holds.
const BYTES_IN_A_SECRET: usize = 512 << 10;
/// A Secret is written just before the head that needs it, so a young one that no head needs may be about to be needed.
const KEPT_AT_LEAST: SignedDuration = SignedDuration::from_hours(1);

/// It makes a key up if there is none, which only `store` writes.
pub async fn open(ports: &Ports, rollout: &str) -> Result<Vault, Error> {
    let mut values: BTreeMap<String, Vec<u8>> = read(ports, rollout)
        .await?
        .into_iter()
        .flat_map(|it| it.data)
        .collect();
    match values.remove(KEY) {
        Some(key) => Ok(Vault::new(&key, values)),
        None => Ok(Vault::new(&new_key()?, values)),
    }
}

pub fn new_key() -> Result<[u8; KEY_BYTES], Error> {
    let mut key = [0; KEY_BYTES];
    let filled = SystemRandom::new().fill(&mut key);
    filled.map_err(|_| PortError::Failed("this machine gives no random numbers".to_owned()))?;
    Ok(key)
}

/// Writes the values that `next` needs and the cluster lacks. It comes before the write of that record.
pub async fn store(ports: &Ports, vault: &Vault, next: &Record) -> Result<(), Error> {
    for write in missing(
        vault,
        next,
        &read(ports, &next.name).await?,
        &ports.place.namespace,
    ) {
        send(ports, write).await?;
    }
    if key_in(&read(ports, &next.name).await?).is_some_and(|key| key != vault.key()) {
        let why = format!(
            "somebody else is starting {} just now: try again",
            next.name
        );
        return Err(Rejection::NotYet(why).into());
    }
    Ok(())
}

/// The Secrets that `next` needs beside those that are `stored`.
pub fn missing(
    vault: &Vault,
    next: &Record,
    stored: &[StoredSecret],
    namespace: &str,
) -> Vec<StackWrite> {
    let is_stored = |digest: &str| stored.iter().any(|secret| secret.data.contains_key(digest));
    let mut batches: Vec<BTreeMap<String, Vec<u8>>> = Vec::new();
    let mut room = 0;
    for hidden in next.hidden_values() {
        let digest = vault::digest_of(hidden).filter(|digest| !is_stored(digest));
        let (Some(digest), Some(value)) = (digest, vault.reveal(hidden)) else {
            continue;
        };
        let size = digest.len() + value.len();
        if size > room {
            batches.push(BTreeMap::new());
            room = BYTES_IN_A_SECRET;
        }
        room = room.saturating_sub(size);
        if let Some(batch) = batches.last_mut() {
            batch.insert(digest.to_owned(), value);
        }
    }

    let mut writes = Vec::new();
    if !batches.is_empty() && key_in(stored).is_none() {
        writes.push(create_key(&next.name, namespace, vault.key()));
    }
    for batch in batches {
        let digests: String = batch.keys().map(String::as_str).collect();
        writes.push(create(
            &next.name,
            namespace,
            &names::digest(digests.as_bytes(), 16),
            batch,
        ));
    }
    writes
}

/// Deletes the Secrets that hold only values which no release on record has.
pub async fn drop_unused(ports: &Ports, record: &Record) -> Result<(), Error> {
    let needed: BTreeSet<&str> = record
        .hidden_values()
        .into_iter()
        .filter_map(vault::digest_of)
        .collect();
    let mut unused = read(ports, &record.name).await?;
    unused.retain(|secret| {
        let is_needed = secret
            .data
            .keys()
            .any(|digest| digest == KEY || needed.contains(digest.as_str()));
        !is_needed && later(secret.meta.created, KEPT_AT_LEAST) < ports.clock.now()
    });
    delete(ports, &unused).await
}

pub async fn delete_all(ports: &Ports, rollout: &str) -> Result<(), Error> {
    delete(ports, &read(ports, rollout).await?).await
}

pub fn has_hidden_values(write: &Write) -> bool {
    let Write::Stack(write) = write else {
        return false;
    };
    let is_hidden = |part: &SecretPart| matches!(part, SecretPart::Hidden(_));
    matches!(&write.edit, Edit::Apply { values, .. } if values.values().flatten().any(is_hidden))
}

/// The write with the values themselves. It is `None` if the vault lacks one.
pub fn reveal(write: &Write, vault: &Vault) -> Option<Write> {
    let mut write = write.clone();
    if let Write::Stack(stack) = &mut write
        && let Edit::Apply { values, .. } = &mut stack.edit
    {
        for part in values.values_mut().flatten() {
            if let SecretPart::Hidden(hidden) = part {
                *part = SecretPart::Plain(vault.reveal(hidden)?);
            }
        }
    }
    Some(write)
}

fn own_labels(rollout: &str) -> Labels {
    let mut own = names::owned(rollout);
    own.set(labels::RECORD, ROLE);
    own
}

async fn read(ports: &Ports, rollout: &str) -> Result<Vec<StoredSecret>, PortError> {
    ports
        .catalog
        .secrets(Secrets::Labelled(own_labels(rollout)))
        .await
}

fn key_in(stored: &[StoredSecret]) -> Option<&[u8]> {
    stored
        .iter()
        .find_map(|secret| secret.data.get(KEY))
        .map(Vec::as_slice)
}

pub fn create_key(rollout: &str, namespace: &str, key: &[u8]) -> StackWrite {
    create(
        rollout,
        namespace,
        KEY,
        BTreeMap::from([(KEY.to_owned(), key.to_vec())]),
    )
}

fn create(
    rollout: &str,
    namespace: &str,
    suffix: &str,
    data: BTreeMap<String, Vec<u8>>,
) -> StackWrite {
    let resource = Category::Secret.resource();
    let name = format!("{}.{suffix}", names::head(rollout));
    let mut object = Object::blank(&resource, &name);
    object.set_labels(&own_labels(rollout));
    object.set_immutable(true);
    let values = data
        .into_iter()
        .map(|(key, value)| (key, vec![SecretPart::Plain(value)]))
        .collect();
    let edit = Edit::Apply {
        object,
        values,
        others: OthersFields::Keep,
    };
    StackWrite::create(resource, namespace, &name, edit)
}

async fn delete(ports: &Ports, secrets: &[StoredSecret]) -> Result<(), Error> {
    for secret in secrets {
        send(
            ports,
            StackWrite::over(Category::Secret.resource(), &secret.meta, Edit::Delete),
        )
        .await?;
    }
    Ok(())
}

async fn send(ports: &Ports, write: StackWrite) -> Result<(), Error> {
    match ports.writer.write(&write.into()).await {
        // It is as wanted already: gone, or there with the values that its name stands for.
        Ok(()) | Err(PortError::Conflict(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
