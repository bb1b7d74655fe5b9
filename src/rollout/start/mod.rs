//! Recording a new release.

mod adopt;
mod assign;
mod checks;
mod describe;
mod images;
mod mentions;
mod pressure;

use std::collections::BTreeSet;

use jiff::Timestamp;

use self::adopt::Adoptee;
pub(super) use self::adopt::{adopt_afresh, release_zero};
use self::assign::assign_waves;
use self::checks::{check_alone, check_details, check_fleet, control_plane_left_out};
use self::describe::describe;
use super::codec::{self, Chunked};
use super::history::{Action, History};
use super::intent::{self, Applied, Effect, Rejection, Request};
use super::inventory::Inventory;
use super::record::{Course, Method, Progress, Proving, Record};
use super::release::{Outcome, Release};
use super::settings::{OFF, Overrides, Settings};
use super::site::Sites;
use super::survey::Survey;
use super::waves::{NamedWave, ShortWaves};
use super::workload::Workload;
use super::{health, names, observe};
use crate::fleet::template::FieldError;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Node, text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Start {
    pub namespace: String,
    pub origin: Origin,
    /// The names of the manifest's ConfigMaps that no volume and no variable refers to.
    pub unstaged_configs: Vec<String>,
    /// Each `IMAGE` or `CONTAINER=IMAGE`.
    pub images: Vec<String>,
    pub env: Vec<(String, String)>,
    pub inventory: Option<Inventory>,
    pub overrides: Overrides,
    /// What a first release's settings start from.
    pub defaults: Settings,
    pub waves: Vec<NamedWave>,
    /// Whether to forget which store the last release had in which wave.
    pub fresh_waves: bool,
    pub replace: bool,
    /// The DaemonSet or Deployment to take over.
    pub adopt: Option<(Kind, String)>,
    /// When the first stage is due, as it was typed.
    pub at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    /// The newest release that was not rolled back.
    #[default]
    Latest,
    Release(u32),
    Manifest(Workload),
}

fn invalid<T>(cause: String) -> Result<T, Rejection> {
    Err(Rejection::Invalid(cause))
}

pub fn apply(
    survey: Option<&Survey>,
    fleet: &Fleet,
    start: &Start,
    request: &Request,
    now: Timestamp,
) -> Result<Applied, Rejection> {
    let old = survey.map(|survey| &survey.record);
    let adopted = old.and_then(|old| old.adoption.as_ref());
    let adoptee = match (&start.adopt, adopted) {
        (_, Some(adopted)) if adopted.ejecting => {
            return invalid(format!("{} is being ejected", request.rollout));
        }
        (Some((kind, name)), _) if old.is_none() => Some(Adoptee::examine(*kind, name, fleet)?),
        (Some((kind, name)), _)
            if adopted.is_none_or(|adopted| (adopted.kind(), &adopted.name) != (*kind, name)) =>
        {
            return invalid(format!(
                "{} exists already, and only a first release can adopt",
                request.rollout
            ));
        }
        _ => None,
    };
    let (mut release, warnings) = draft(
        old,
        adoptee.as_ref().map(|adoptee| &adoptee.workload),
        start,
        request,
        now,
    )?;
    let mut nodes: Vec<&Node> = fleet
        .nodes
        .iter()
        .filter(|node| release.covers(node, &start.namespace))
        .collect();
    nodes.sort_by(|a, b| text::natural(&a.name, &b.name));
    nodes.iter().for_each(|node| release.fix_facts(node));
    if let Some(old) = old {
        if is_same_input(&old.release, &release) {
            let title = format!(
                "Release {} of {} is already this",
                old.release.number, old.name
            );
            return Ok(Applied {
                next: None,
                effect: Effect::new(title, Vec::new()),
            });
        }
        intent::check_release(old, request)?;
        if old.release.outcome == Outcome::Open && !start.replace {
            let (number, stage, waves) = (old.release.number, old.stage, old.waves);
            return invalid(format!(
                "release {number} is unfinished, at stage {stage} of {waves}: finish it, roll it back, or supersede it with --replace"
            ));
        }
    }
    check_fleet(
        &nodes,
        &control_plane_left_out(&release, fleet, &start.namespace),
        fleet,
    )?;
    check_details(&release, &nodes, request, start)?;
    let taken_over = adoptee
        .as_ref()
        .map(|adoptee| adoptee.object)
        .or(adopted.and_then(|adopted| adopted.object(fleet)));
    check_alone(&release, &nodes, fleet, start, taken_over)?;

    let mut record = match survey {
        Some(survey) => succeed(survey, release),
        None => first(request, start, release, now),
    };
    observe::enrol_joiners(&mut record, fleet);
    adoptee
        .iter()
        .try_for_each(|adoptee| adoptee.record_in(&mut record))?;
    let sites = Sites::new(&record, fleet);
    let members: BTreeSet<&str> = nodes.iter().map(|node| node.name.as_str()).collect();
    record
        .stores
        .retain(|entry| members.contains(&*entry.name) || entry.order.is_some());
    let pressure_note = pressure::drop_tolerations(&mut record, &nodes);
    assign_waves(&mut record, survey, &nodes, fleet, &sites, start)?;
    if let Some(stage) = record
        .policy()
        .approve
        .iter()
        .find(|stage| !(1..=record.waves).contains(stage))
    {
        return invalid(format!(
            "--approve {stage}: it takes a stage's ordinal, from 1 to {}",
            record.waves
        ));
    }
    record.trim();
    let mut effect = describe(&record, survey, &nodes, fleet, &sites, now);
    effect.warnings.extend(warnings);
    effect.warnings.extend(mentions::config_warnings(
        &record.release.workload,
        &start.unstaged_configs,
    ));
    effect.notes.extend(pressure_note);
    effect.warnings.extend(pressure::warning(&record.release));
    adoptee
        .iter()
        .for_each(|adoptee| adoptee.describe(&record, fleet, &mut effect));
    record.log(
        now,
        &request.by,
        Action::Start,
        effect.title.clone(),
        request.reason.as_deref(),
    );
    let mut first = Survey::take(&record, fleet, now);
    if first.advance(None) {
        effect.stores = first.names(|store| store.wave == 1);
        effect.warnings.push(
            "stage 1 is promoted NOW, by the schedule; `--every off` leaves that to you".to_owned(),
        );
        record = first.record;
    } else if let Some(at) = first.scheduled() {
        effect.notes.push(format!("stage 1 is due at {at:.0}"));
    }
    Ok(Applied {
        next: Some(record),
        effect,
    })
}

/// The release as it was asked for, and warnings about the flags.
fn draft(
    old: Option<&Record>,
    adopted: Option<&Workload>,
    start: &Start,
    request: &Request,
    now: Timestamp,
) -> Result<(Release, Vec<String>), Rejection> {
    let latest = old.map(|old| {
        old.releases()
            .find(|release| release.outcome != Outcome::RolledBack)
            .unwrap_or(&old.release)
    });
    let (base, mut workload) = match (&start.origin, latest, start.images.as_slice()) {
        (Origin::Manifest(workload), ..) => (latest, workload.clone()),
        (Origin::Release(number), ..) => {
            let Some(base) = old.and_then(|old| old.find_release(*number)) else {
                return invalid(format!(
                    "{} has no release {number} on record",
                    request.rollout
                ));
            };
            (Some(base), Workload::clone(&base.workload))
        }
        (Origin::Latest, Some(base), _) => (latest, Workload::clone(&base.workload)),
        (Origin::Latest, None, _) if let Some(workload) = adopted => (None, workload.clone()),
        (Origin::Latest, None, [image]) => {
            let container = image.split_once('=').map(|(container, _)| container);
            let mut workload = Workload::single(
                container.unwrap_or(&request.rollout),
                images::repository(image),
            );
            workload
                .template
                .set_labels(&[("app", &request.rollout)].into_iter().collect());
            (None, workload)
        }
        (Origin::Latest, None, _) => {
            return invalid("a first release needs -f FILE, or one --image".to_owned());
        }
    };
    let warnings =
        images::set_images(&mut workload.template, &start.images).map_err(Rejection::Invalid)?;
    start
        .env
        .iter()
        .for_each(|(name, value)| workload.template.set_env(name, value));
    workload
        .prepare(&request.rollout)
        .map_err(|error| in_manifest(&workload, error))?;

    // What is unchanged keeps its chunks.
    fn keep<T: Clone + PartialEq>(stored: Option<&Chunked<T>>, value: T) -> Chunked<T> {
        stored
            .filter(|stored| ***stored == value)
            .cloned()
            .unwrap_or_else(|| Chunked::new(value))
    }
    let kept = base.map(|base| &base.inventory);
    let inventory = start.inventory.clone().map_or_else(
        || kept.cloned().unwrap_or_default(),
        |given| keep(kept, given),
    );
    let as_they_were = base.filter(|base| {
        matches!(start.origin, Origin::Release(_))
            && base.workload.holes().used == workload.holes().used
    });
    let settings = start
        .overrides
        .clone()
        .over(old.map_or(&start.defaults, Record::settings).clone());
    settings.policy.validate().map_err(Rejection::Invalid)?;
    let at = start
        .at
        .as_ref()
        .map(|at| settings.policy.moment(at, now))
        .transpose()
        .map_err(Rejection::Invalid)?;
    let may_preempt = workload
        .sketch("0")
        .needs("")
        .is_ok_and(|needs| !needs.spec.priority_class_name.is_empty());
    let wave_flags = start
        .waves
        .iter()
        .map(NamedWave::to_string)
        .chain(start.fresh_waves.then(|| OFF.to_owned()));
    let release = Release {
        at,
        number: old.map_or(1, |old| {
            old.release
                .number
                .max(old.history.lost_release.unwrap_or(0))
                + 1
        }),
        started: now,
        by: request.by.clone(),
        outcome: Outcome::Open,
        settings,
        named_waves: wave_flags
            .map(|flag| names::digest(flag.as_bytes(), 16))
            .collect(),
        short_waves: ShortWaves::default(),
        accepted_digests: BTreeSet::new(),
        workload: keep(base.map(|base| &base.workload), workload),
        inventory,
        facts: as_they_were
            .map(|base| keep(Some(&base.facts), base.node_facts()))
            .unwrap_or_default(),
        pressure_tolerations_by_store: false,
        may_preempt,
        memo: Default::default(),
    };
    Ok((release, warnings))
}

fn in_manifest(workload: &Workload, error: FieldError) -> Rejection {
    Rejection::Manifest(FieldError {
        field: workload.manifest_field(&error.field),
        cause: error.cause,
    })
}

/// A node's changed label makes a new release of the same files, but only once the last one is finished:
/// a retried job must not trip over it.
fn is_same_input(old: &Release, new: &Release) -> bool {
    let old_facts = old.node_facts();
    let facts_agree = || {
        new.facts
            .iter()
            .all(|(store, facts)| old_facts.get(store).is_none_or(|known| known == facts))
    };
    old.outcome != Outcome::RolledBack
        && old.workload.without_pressure_tolerations()
            == new.workload.without_pressure_tolerations()
        && (&old.inventory, &old.settings) == (&new.inventory, &new.settings)
        && new
            .at
            .as_ref()
            .is_none_or(|new| old.at.as_ref().is_some_and(|old| old.given == new.given))
        && (new.named_waves.is_empty() || new.named_waves == old.named_waves)
        && (old.outcome == Outcome::Open || facts_agree())
}

fn first(request: &Request, start: &Start, release: Release, now: Timestamp) -> Record {
    Record {
        format: codec::FORMAT,
        requires: BTreeSet::new(),
        name: request.rollout.clone(),
        namespace: start.namespace.clone(),
        id: names::digest(format!("{now} {}", request.by).as_bytes(), 8),
        sequence: 0,
        written: now,
        release,
        earlier: Vec::new(),
        waves: 1,
        stage: 0,
        goal: None,
        brake: None,
        retries_paused: false,
        promoted: Vec::new(),
        approved: BTreeSet::new(),
        proving: Proving::Settling,
        checked: None,
        adoption: None,
        history: History::default(),
        roster: Chunked::default(),
        stores: Vec::new(),
    }
}

fn succeed(survey: &Survey, release: Release) -> Record {
    let (old, mut record) = (&survey.record, survey.record.clone());
    let superseded = old.release.outcome == Outcome::Open;
    for (entry, store) in record.stores.iter_mut().zip(&survey.stores) {
        let order = entry
            .order
            .clone()
            .filter(|order| order.aim == Some(old.release.number));
        if old.release.outcome == Outcome::Complete && store.released && !entry.recalled {
            entry.standing = Some(old.release.number);
        }
        if let Some(order) =
            order.filter(|order| superseded && order.progress != Progress::Done && !entry.recalled)
        {
            let unwritten = store.verdict.delivery == health::Delivery::Unwritten;
            let surging = order.method == Method::Surge
                && order.previous.is_some()
                && store.verdict.drift().is_none();
            if surging || (unwritten && !(entry.inherited && order.previous.is_none())) {
                entry.recall(order.previous);
            }
        }
        if let Some(order) = entry
            .order
            .as_mut()
            .filter(|order| order.progress == Progress::Retry && !order.recall)
        {
            order.progress = Progress::Failed;
        }
        (entry.course, entry.admitted, entry.failure, entry.blocked) =
            (Course::WithWave, false, None, None);
        (entry.pull, entry.retried) = (None, false);
        entry.order.iter_mut().for_each(|order| order.vitals = None);
    }
    let mut outgoing = std::mem::replace(&mut record.release, release);
    outgoing.short_waves = ShortWaves::default();
    if superseded {
        outgoing.outcome = Outcome::Superseded;
    }
    record.earlier.push(outgoing);
    (record.goal, record.brake, record.approved) = Default::default();
    record.reach_stage(0, survey.at);
    record
}
