//! Has the API server judge a stack's objects, before the release is stored.

use std::collections::BTreeSet;

use crate::fleet::stack::{Category, Live, Marks, OthersFields};
use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, Write, text};
use crate::ops::error::Error;
use crate::ops::vault;
use crate::port::{PortError, Writer};
use crate::rollout::engine::preview::Previewer;
use crate::rollout::health::Index;
use crate::rollout::intent::Rejection;
use crate::rollout::record::{Entry, Record, Release};
use crate::rollout::render::stack::Rendered;
use crate::rollout::spec::stack::Component;
use crate::rollout::spec::{Site, Unfit, Vault};

/// How the API server says that a field cannot change.
const IMMUTABLE: [&str; 4] = [
    "immutable",
    "updates to statefulset spec",
    "may not change once set",
    "can not be less than",
];
/// What it may say in the rollout's own namespace, and will not in a store's.
const NOT_OF_THE_OBJECT: [&str; 4] = [
    "exceeded quota",
    "failed quota",
    "not found",
    "already allocated",
];

/// How it says that it lacks a field, or has dropped one.
const LACKS_A_FIELD: [&str; 3] = [
    "not declared in schema",
    "unknown field",
    "would be dropped",
];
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
            // It has changed this instant, or lacks the kind, which its own trial will say.
            Err(PortError::Conflict(_)) if trial.write.cluster().is_some() => {}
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
    form: Form,
}

/// How a trial differs from the write that it stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Same,
    /// It creates the object in another namespace.
    Elsewhere,
    /// It goes over an object that is yet to be adopted, and is merged with fields that the adoption would drop.
    Merged,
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

    let mut trials = Vec::new();
    for rendered in objects {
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
            || stack.defines(&component.resource);
        if is_skipped {
            continue;
        }
        // A Job is never changed, but made anew. And there is no dry run in a namespace that is yet to be made.
        let is_replaced = live
            .take_if(|live| live.category() == Category::Job)
            .is_some();
        let lacks_its_namespace = !rendered.namespace.is_empty()
            && site.fleet().namespaces.get(&rendered.namespace).is_none();
        let forms: &[Form] = match live {
            Some(_) if existing.is_some() => &[Form::Merged, Form::Elsewhere],
            None if is_replaced || lacks_its_namespace => &[Form::Elsewhere],
            _ => &[Form::Same],
        };
        trials.extend(
            forms
                .iter()
                .map(|form| Trial::new(rendered.clone(), live, *form, site, vault)),
        );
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
    has_any(message, &LACKS_A_FIELD)
}

fn has_any(message: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| message.contains(phrase))
}

fn is_left_alone(live: &Live, record: &Record) -> bool {
    let is_anothers = *live.rollout != *record.name || live.stamp.is_none();
    matches!(live.category(), Category::Claim | Category::Namespace) && is_anothers
}

impl Trial {
    fn new(
        mut rendered: Rendered,
        live: Option<&Live>,
        form: Form,
        site: &Site,
        vault: Option<&Vault>,
    ) -> Self {
        let over = live
            .filter(|_| form != Form::Elsewhere)
            .map(|live| live.meta.seen());
        let creates_in = (over.is_none() && form == Form::Same).then(|| rendered.namespace.clone());
        if form == Form::Elsewhere && !rendered.namespace.is_empty() {
            let elsewhere = site.cluster().map_or(site.home(), |_| IN_EVERY_CLUSTER);
            elsewhere.clone_into(&mut rendered.namespace);
        }
        let title = rendered.title();
        let write: Write = rendered.into_write(over, OthersFields::Keep).into();
        let revealed = vault.and_then(|vault| vault::reveal(&write, vault));
        Self {
            title,
            store: site.store().to_owned(),
            write: revealed.unwrap_or(write),
            creates_in,
            form,
        }
    }

    /// Whether a refusal comes of the trial's form, so that the write itself would not meet it.
    fn is_not_of_the_object(&self, message: &str) -> bool {
        match self.form {
            Form::Same => false,
            Form::Elsewhere => has_any(message, &NOT_OF_THE_OBJECT),
            Form::Merged => !has_any(message, &IMMUTABLE),
        }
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
        let cause = if has_any(&cause, &IMMUTABLE) {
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
