//! The steps of a start, in order.

use jiff::Timestamp;

use super::draft::{self, Draft};
use super::{
    assign, describe, from_file, inventory, mentions, policy_change, pressure, stack, succession,
    validate,
};
use crate::fleet::{Fleet, ReleaseNumber};
use crate::rollout::adoption::Adoptee;
use crate::rollout::engine::{self, Evidence, Survey};
use crate::rollout::intent::effect::{Applied, Effect, list};
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::{AskedBy, Origin, Request, Start};
use crate::rollout::record::{Action, Record, Release};
use crate::rollout::spec::{Change, Stage};

/// `before` is how the last release stands, if there is one.
pub fn apply(
    before: Option<&Survey>,
    fleet: &Fleet,
    start: &Start,
    request: &Request,
    now: Timestamp,
) -> Result<Applied, Rejection> {
    let old = before.map(|survey| &survey.record);
    request.check_reason()?;
    let adoptee = find_adoptee(old, start, fleet)?;
    let Draft {
        mut spec,
        mut warnings,
    } = draft::draft(old, adoptee.as_ref(), start, request, now)?;
    let all_sites = spec.sites(fleet, &request.rollout, &start.namespace);
    let sites = all_sites.sorted(|site| spec.covers(site));
    for site in &sites {
        spec.fix_facts(site);
    }

    if let Some(before) = before {
        let newly_forced =
            start.force && before.record.is_stack() && !before.record.release.ignores_floors;
        match start.asked_by {
            AskedBy::Flags
                if draft::is_same_input(&before.record.release, &spec, &start.origin)
                    && !newly_forced =>
            {
                return already_started(before);
            }
            AskedBy::File { .. }
                if from_file::is_the_standing_release(&before.record, &spec, start) =>
            {
                let applied = policy_change::apply(before, &spec, &sites, fleet, request)?;
                return applied.map_or_else(|| already_started(before), Ok);
            }
            AskedBy::File { again: false } => {
                from_file::check_not_rolled_back(&before.record, &spec)?
            }
            AskedBy::Flags | AskedBy::File { again: true } => {}
        }
        request.check_release(&before.record)?;
        validate::check_may_follow(&before.record, start)?;
    }
    validate::check_fleet(&spec, &sites, &all_sites)?;
    validate::check_details(&request.rollout, &spec, &sites)?;
    warnings.extend(stack::check(&spec, &sites, old, fleet, start)?);
    let adopted = old.and_then(|old| old.adoption.as_ref()?.object(fleet));
    let taken_over = adoptee.as_ref().map(|adoptee| adoptee.object).or(adopted);
    validate::check_alone(&spec, &sites, fleet, taken_over)?;

    let number = old.map_or(ReleaseNumber::FIRST, |old| old.highest_release().next());
    let release = Release::new(number, spec, &request.by, now);
    let mut record = match before {
        Some(before) => succession::succeed(before, release),
        None => Record::new(&request.rollout, &start.namespace, release),
    };
    stack::note_age(&mut record, start);
    engine::add_joiners(&mut record, fleet);
    if let Some(adoptee) = &adoptee {
        adoptee.record_in(&mut record)?;
    }
    succession::drop_outsiders(&mut record, &sites);
    let pressure_note = pressure::drop_tolerations(&mut record, &sites);
    assign::assign_waves(&mut record, before, &sites, fleet, start)?;
    validate::check_approvals(&record)?;
    record.drop_old_releases();
    warnings.extend(inventory::drop_from_earlier_releases(&mut record));
    warnings.extend(stack::hide_in_earlier_releases(&mut record, request)?);
    let changes = old.map_or(Vec::new(), |old| {
        Change::between(old.settings(), record.settings())
    });
    let event = record
        .event(now, &request.by, Action::Start, describe::title(&record))
        .because(request.reason.as_deref())
        .changing(changes.clone());
    record.log(event);

    let after = engine::catch_up(&record, fleet, &Evidence::default(), now);
    let mut effect = describe::describe(&record, before, &after, &sites, fleet);
    let spec = &record.release.spec;
    effect.tell_of_changes(changes);
    effect.notes.extend(pressure_note);
    effect.warnings.extend(warnings);
    if let Some(single) = spec.components().single() {
        effect
            .warnings
            .extend(mentions::config_warnings(single, &start.unstaged_configs));
        effect.warnings.extend(pressure::warning(&single.workload));
    }
    if let Some(adoptee) = &adoptee {
        describe::tell_of_adoption(adoptee, &record, fleet, &mut effect);
    }
    let next = follow_schedule(record, after, &mut effect);
    effect
        .warnings
        .extend(before.and_then(|before| lost_release_warning(before, start)));
    Ok(Applied {
        next: Some(next),
        effect,
    })
}

/// A later start may repeat the first one's `--adopt`, as a pipeline does.
fn find_adoptee<'a>(
    old: Option<&Record>,
    start: &Start,
    fleet: &'a Fleet,
) -> Result<Option<Adoptee<'a>>, Rejection> {
    if let Some(old) = old.filter(|old| old.is_ejecting()) {
        return Err(Rejection::Invalid(format!("{} is being ejected", old.name)));
    }
    let Some((kind, name)) = &start.adopt else {
        return Ok(None);
    };
    let Some(old) = old else {
        return Ok(Some(Adoptee::examine(*kind, name, fleet)?));
    };
    let has_it = old
        .adoption
        .as_ref()
        .is_some_and(|adopted| adopted.kind() == *kind && adopted.name == *name);
    if !has_it {
        return Err(Rejection::Invalid(format!(
            "{} exists already, and only a first release can adopt",
            old.name
        )));
    }
    Ok(None)
}

fn already_started(before: &Survey) -> Result<Applied, Rejection> {
    let record = &before.record;
    let number = record.standing_release().unwrap_or(&record.release).number;
    if before.lost_release_in_use().is_some() {
        let stores = list(&before.on_lost_releases());
        return Err(Rejection::Stopped(format!(
            "release {number} is already this, but {stores} run a later one; `resume` and `promote --nodes` take them back"
        )));
    }
    Ok(Applied {
        next: None,
        effect: Effect::titled(format!(
            "Release {number} of {} is already this",
            before.record.name
        )),
    })
}

/// Under `--every`, whether given now or kept from the last release, a start also promotes the first stage.
fn follow_schedule(record: Record, after: Survey, effect: &mut Effect) -> Record {
    if !after.may_promote(None) {
        if let Some(due) = after.scheduled() {
            effect.notes.push(format!("stage 1 is due at {due:.0}"));
        }
        return record;
    }
    effect.stores = after.names(|store| store.wave == Stage::FIRST);
    effect.warnings.push(
        "stage 1 is promoted NOW, by the schedule; `--every off` leaves that to you".to_owned(),
    );
    let Survey { mut record, at, .. } = after;
    engine::promote_next_stage(&mut record, at);
    record
}

/// A release builds on the record, which after a recovery is older than what the stores run.
fn lost_release_warning(before: &Survey, start: &Start) -> Option<String> {
    let lost = before.lost_release_in_use()?;
    let known = before.record.release.number;
    let builds_on_the_record = start.origin == Origin::Latest || start.inventory.is_none();
    builds_on_the_record.then(|| {
        format!("the record lost the releases up to {lost}, so whatever you did not give comes from release {known}")
    })
}
