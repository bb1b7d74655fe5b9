//! Has the API server judge a stack's objects, before the release is stored.

use std::collections::BTreeSet;

use crate::fleet::stack::{ApiResource, Marks, OthersFields};
use crate::fleet::stack::{Category, Live};
use crate::fleet::template::FieldError;
use crate::fleet::text;
use crate::fleet::{Fleet, Write};
use crate::ops::error::Error;
use crate::ops::vault;
use crate::port::{PortError, Writer};
use crate::rollout::engine::preview::Previewer;
use crate::rollout::health::Index;
use crate::rollout::intent::Rejection;
use crate::rollout::record::Release;
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::Unfit;
use crate::rollout::spec::stack::Component;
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

/// How it says that it lacks a field, or has dropped one.
const LACKS_A_FIELD: [&str; 3] = [
    "not declared in schema",
    "unknown field",
    "would be dropped",
];
const NO_SUCH_KIND: &str = "could not find the requested resource";
const IN_EVERY_CLUSTER: &str = "default";
const LONGEST_OBSTACLE: usize = 250;

/// It tries one store for each release that some store has, the earliest. Returns the server's warnings.
pub async fn check(
    writer: &dyn Writer,
    record: &Record,
    fleet: &Fleet,
    vault: Option<&Vault>,
) -> Result<Vec<String>, Error> {
    let mut trials = Vec::new();
    for site in sample(record, fleet) {
        trials.extend(
            trials_on(record, &record.release, &site, fleet, vault)
                .map_err(|unfit| Error::invalid(unfit.to_string()))?,
        );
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
            Err(error) if trial.write.cluster().is_some() && is_of_one_cluster(&error) => {
                warnings.insert(format!(
                    "{} could not check {title}, and may be blocked: {error}",
                    trial.store
                ));
            }
            Err(error) => trial.judge(error)?,
        }
    }
    Ok(warnings.into_iter().collect())
}

/// Whether an error from one store's cluster says nothing of the others.
fn is_of_one_cluster(error: &PortError) -> bool {
    match error {
        PortError::Refused { message, .. } => is_of_an_older_server(message),
        PortError::Conflict(message) => message.contains(NO_SUCH_KIND),
        _ => true,
    }
}

fn sample<'a>(record: &Record, fleet: &'a Fleet) -> Vec<Site<'a>> {
    let sites = record.sites(fleet);
    let mut entries: Vec<&Entry> = record.stores.iter().collect();
    entries.sort_by_key(|entry| entry.wave);
    let mut seen = BTreeSet::new();
    let mut sample = Vec::new();
    for entry in entries {
        let site = sites.of(&entry.name).filter(|site| {
            record.release.spec.covers(site)
                && (site.cluster().is_none() || site.is_online() && !site.is_unseen())
        });
        let has = entry.admission.as_ref().map(|admission| admission.release);
        sample.extend(site.filter(|_| seen.insert(has)));
    }
    sample
}

pub struct Trial {
    title: String,
    store: String,
    write: Write,
    /// The store's namespace, if the write would create an object there.
    creates_in: Option<String>,
    is_elsewhere: bool,
}

/// Without a vault, no Secret is tried.
pub fn trials_on(
    record: &Record,
    release: &Release,
    site: &Site,
    fleet: &Fleet,
    vault: Option<&Vault>,
) -> Result<Vec<Trial>, Unfit> {
    let stack = release.spec.stack().ok_or(Unfit::Stack)?;
    let objects = Previewer::new(record, fleet).stack_objects(release, site)?;
    let found = Index::new(record, fleet)
        .observe(site.store())
        .stack
        .unwrap_or_default();
    let defined = stack
        .components()
        .iter()
        .flat_map(|it| it.object.defined_kinds());
    let defined: Vec<ApiResource> = defined.map(|(kind, _)| kind).collect();

    let mut trials = Vec::new();
    for mut rendered in objects {
        let is_it = |it: &&Component| {
            it.is(
                &rendered.resource,
                &rendered.namespace,
                rendered.object.name(),
            )
        };
        let Some(component) = stack.components().iter().find(is_it) else {
            continue;
        };
        let existing = found.find_existing(component);
        let mut live = found.find(component).or(existing);
        let is_unchanged = live
            .is_some_and(|live| Some(live.marks) == Marks::read(&rendered.object.annotations()));
        let is_skipped = live.is_some_and(|live| is_left_alone(live, record))
            || (existing.is_some() && !release.spec.settings.adopt_existing)
            || (is_unchanged && site.cluster().is_some())
            || (vault.is_none() && !rendered.values.is_empty())
            || defined
                .iter()
                .any(|kind| kind.is_same_kind(&component.resource));
        if is_skipped {
            continue;
        }
        // A Job is never changed, but made anew. And there is no dry run in a namespace that is yet to be made.
        let is_replaced = live
            .take_if(|live| live.category() == Category::Job)
            .is_some();
        let lacks_its_namespace = !rendered.namespace.is_empty()
            && site.fleet().namespaces.get(&rendered.namespace).is_none();
        let is_elsewhere = is_replaced || (lacks_its_namespace && live.is_none());
        let creates_in = (live.is_none() && !is_elsewhere).then(|| rendered.namespace.clone());
        if is_elsewhere {
            site.cluster()
                .map_or(site.home(), |_| IN_EVERY_CLUSTER)
                .clone_into(&mut rendered.namespace);
        }
        let title = rendered.title();
        let write: Write = rendered
            .into_write(live.map(|live| live.meta.seen()), OthersFields::Keep)
            .into();
        trials.push(Trial {
            title,
            store: site.store().to_owned(),
            write: vault
                .and_then(|vault| vault::reveal(&write, vault))
                .unwrap_or(write),
            creates_in,
            is_elsewhere,
        });
    }
    Ok(trials)
}

/// For a store that is a cluster, why its API server would not take the release. It fails only if that does not answer.
pub async fn find_obstacle(
    writer: &dyn Writer,
    trials: Result<Vec<Trial>, Unfit>,
) -> Result<Option<String>, PortError> {
    // What cannot be made out for the store blocks it anyway.
    for trial in trials.unwrap_or_default() {
        let why = match writer.dry_run(&trial.write).await {
            Ok(_) => continue,
            Err(PortError::Conflict(message)) if message.contains(NO_SUCH_KIND) => {
                "it has no such kind".to_owned()
            }
            Err(PortError::Conflict(_)) => continue,
            Err(PortError::Refused { message, .. }) if trial.is_not_of_the_object(&message) => {
                continue;
            }
            Err(PortError::Failed(message)) if is_of_an_older_server(&message) => message,
            Err(
                error @ (PortError::Refused { .. }
                | PortError::Forbidden { .. }
                | PortError::ReadOnly),
            ) => error.to_string(),
            Err(error) => return Err(error),
        };
        return Ok(Some(text::shorten(
            &format!("its API server refuses {}: {why}", trial.title),
            LONGEST_OBSTACLE,
        )));
    }
    Ok(None)
}

fn is_of_an_older_server(message: &str) -> bool {
    LACKS_A_FIELD.iter().any(|words| message.contains(words))
}

fn is_left_alone(live: &Live, record: &Record) -> bool {
    let is_anothers = *live.rollout != *record.name || live.stamp.is_none();
    matches!(live.category(), Category::Claim | Category::Namespace) && is_anothers
}

impl Trial {
    fn is_not_of_the_object(&self, message: &str) -> bool {
        self.is_elsewhere
            && NOT_OF_THE_OBJECT
                .iter()
                .any(|words| message.contains(words))
    }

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
        if self.is_not_of_the_object(&message) {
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
