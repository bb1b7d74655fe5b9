//! Has the API server judge a stack's objects, before the release is stored.

use std::collections::BTreeSet;

use crate::fleet::stack::{Category, Live};
use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, Write};
use crate::ops::error::Error;
use crate::ops::vault;
use crate::port::{PortError, Writer};
use crate::rollout::engine::preview::Previewer;
use crate::rollout::health::Index;
use crate::rollout::intent::Rejection;
use crate::rollout::record::{Entry, Record};
use crate::rollout::render::stack::Rendered;
use crate::rollout::spec::{Site, Vault};

/// How the API server says that a field cannot change.
const IMMUTABLE: [&str; 4] = [
    "immutable",
    "updates to statefulset spec",
    "may not change once set",
    "can not be less than",
];
/// What it may say in the rollout's own namespace, and will not in a store's.
const NOT_OF_THE_OBJECT: [&str; 3] = ["exceeded quota", "failed quota", "not found"];

/// It tries one store for each release that some store has, the earliest. Returns the server's warnings.
pub async fn check(
    writer: &dyn Writer,
    record: &Record,
    fleet: &Fleet,
    vault: Option<&Vault>,
) -> Result<Vec<String>, Error> {
    let mut trials = Vec::new();
    for site in sample(record, fleet) {
        trials.extend(trials_on(record, &site, fleet, vault)?);
    }
    let mut warnings = BTreeSet::new();
    for trial in trials {
        let title = &trial.title;
        match writer.dry_run(&trial.write).await {
            Ok(found) => warnings.extend(
                found
                    .iter()
                    .map(|it| format!("the API server warns of {title}: {it}")),
            ),
            Err(error) => trial.judge(error)?,
        }
    }
    Ok(warnings.into_iter().collect())
}

fn sample<'a>(record: &Record, fleet: &'a Fleet) -> Vec<Site<'a>> {
    let sites = record.sites(fleet);
    let mut entries: Vec<&Entry> = record.stores.iter().collect();
    entries.sort_by_key(|entry| entry.wave);
    let mut seen = BTreeSet::new();
    let mut sample = Vec::new();
    for entry in entries {
        let site = sites
            .of(&entry.name)
            .filter(|site| record.release.spec.covers(site));
        let has = entry.admission.as_ref().map(|admission| admission.release);
        sample.extend(site.filter(|_| seen.insert(has)));
    }
    sample
}

struct Trial {
    title: String,
    store: String,
    write: Write,
    /// The store's namespace, if the write would create an object there.
    creates_in: Option<String>,
    is_elsewhere: bool,
}

fn trials_on(
    record: &Record,
    site: &Site,
    fleet: &Fleet,
    vault: Option<&Vault>,
) -> Result<Vec<Trial>, Error> {
    let objects = Previewer::new(record, fleet).stack_objects(&record.release, site);
    let objects = objects.map_err(|unfit| Error::invalid(unfit.to_string()))?;
    let found = Index::new(record, fleet)
        .observe(site.store())
        .stack
        .unwrap_or_default();
    let has_namespace = fleet.namespaces.get(site.namespace()).is_some();
    let is_a_component = |it: &Rendered| {
        record
            .release
            .spec
            .stack()
            .is_some_and(|stack| stack.find(&it.resource, it.object.name()).is_some())
    };

    let mut trials = Vec::new();
    for mut rendered in objects.into_iter().filter(is_a_component) {
        let mut live = found.find(&rendered.resource, rendered.object.name());
        if live.is_some_and(|live| is_left_alone(live, record)) {
            continue;
        }
        // A Job is never changed, but made anew. And there is no dry run in a namespace that is yet to be made.
        let is_replaced = live
            .take_if(|live| live.category() == Category::Job)
            .is_some();
        let is_elsewhere = is_replaced || !has_namespace;
        if is_elsewhere {
            site.home().clone_into(&mut rendered.namespace);
        }
        let title = rendered.title();
        let write: Write = rendered
            .into_write(live.map(|live| live.meta.seen()), false)
            .into();
        trials.push(Trial {
            title,
            store: site.store().to_owned(),
            write: vault
                .and_then(|vault| vault::reveal(&write, vault))
                .unwrap_or(write),
            creates_in: (live.is_none() && !is_elsewhere).then(|| site.namespace().to_owned()),
            is_elsewhere,
        });
    }
    Ok(trials)
}

fn is_left_alone(live: &Live, record: &Record) -> bool {
    live.category() == Category::Claim && (*live.rollout != *record.name || live.stamp.is_none())
}

impl Trial {
    fn judge(&self, error: PortError) -> Result<(), Error> {
        let Self { title, store, .. } = self;
        let (message, fields) = match (error, &self.creates_in) {
            (PortError::Conflict(_), Some(namespace)) => {
                return Err(Error::invalid(format!(
                    "{title} exists in the namespace {namespace}, and is not this rollout's"
                )));
            }
            // It changed this instant, or the rollout's own namespace has one of that name.
            (PortError::Conflict(_), None) => return Ok(()),
            (PortError::Refused { message, fields }, _) => (message, fields),
            (error, _) => return Err(error.into()),
        };
        if self.is_elsewhere
            && NOT_OF_THE_OBJECT
                .iter()
                .any(|words| message.contains(words))
        {
            return Ok(());
        }
        let FieldError { field, cause } = fields.into_iter().next().unwrap_or(FieldError {
            field: "kind".to_owned(),
            cause: message,
        });
        let cause = if IMMUTABLE.iter().any(|words| cause.contains(words)) {
            format!(
                "it cannot change on {store}, which has it: put the old value back, or give the object another name ({cause})"
            )
        } else {
            format!("the API server refuses it for {store}: {cause}")
        };
        let field = format!("{title} {field}");
        Err(Rejection::Manifest(FieldError { field, cause }).into())
    }
}
