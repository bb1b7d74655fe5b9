//! Taking objects off a store. No claim is ever deleted, by rollwave or by the garbage collector after it.

use crate::fleet::stack::{Category, Digest, Edit, JobState, Live, LiveState, StackWrite};
use crate::rollout::health::case::Case;
use crate::rollout::health::stack_objects::StackObjects;
use crate::rollout::render::stack::Plan;

/// The next writes towards deleting an object, which come to `delete` once no claim would go with it.
pub fn withdraw(live: &Live, objects: &StackObjects, delete: Edit) -> Vec<StackWrite> {
    if matches!(
        live.state,
        LiveState::Workload {
            deletes_claims: true,
            ..
        }
    ) {
        return vec![StackWrite::to(live, Edit::RetainClaims)];
    }
    let claims = objects.all.iter().filter(|claim| claim.is_claim_of(live));
    let detach: Vec<StackWrite> = claims
        .map(|claim| StackWrite::to(claim, Edit::Detach))
        .collect();
    if detach.is_empty() {
        vec![StackWrite::to(live, delete)]
    } else {
        detach
    }
}

/// All that goes when a first install is rolled back.
pub fn everything<'a>(case: &Case, objects: &StackObjects<'a>) -> Vec<&'a Live> {
    removable(case, objects).collect()
}

/// What goes once the store is updated: the objects that its release lacks, and the copies that no pod can need.
pub fn dropped<'a>(case: &Case, plan: &Plan, objects: &StackObjects<'a>) -> Vec<&'a Live> {
    let is_dropped = |live: &Live| !live.is_copy && plan.stack.find(live).is_none();
    let users = objects.written().filter(|live| !has_ended(live));
    let needed: Vec<Digest> = users.flat_map(|live| live.copies.iter().copied()).collect();
    // A pull has copies of its own, and a CronJob's pod those of the template that it began with.
    let mut owners = case
        .observed
        .pods
        .iter()
        .filter(|pod| !pod.ended)
        .flat_map(|pod| &pod.meta.owner);
    let may_need_others = case.entry.pull.is_some() || owners.any(|owner| owner.kind == "Job");
    let is_unused =
        |live: &Live| live.is_copy && !may_need_others && !needed.contains(&live.marks.object);

    let is_running = |live: &Live| live.category() == Category::Job && !has_ended(live);
    let spent = removable(case, objects).filter(|live| is_dropped(live) || is_unused(live));
    spent.filter(|live| !is_running(live)).collect()
}

/// The workloads that a rollback takes out at once: its release lacks them, and they serve nothing.
pub fn failed_newcomers<'a>(case: &Case, plan: &Plan, objects: &StackObjects<'a>) -> Vec<&'a Live> {
    let is_a_newcomer =
        |live: &&Live| live.category().keeps_running() && plan.stack.find(live).is_none();
    let newcomers = removable(case, objects).filter(is_a_newcomer);
    newcomers
        .filter(|live| !case.observed.has_a_working_pod_of(live))
        .collect()
}

/// What an earlier record of the same name has left is nobody's to prune.
fn removable<'a>(case: &Case, objects: &StackObjects<'a>) -> impl Iterator<Item = &'a Live> {
    let is_own = |live: &Live| {
        live.stamp
            .as_ref()
            .is_some_and(|stamp| stamp.record == case.record.id)
    };
    objects.unkept().filter(move |live| is_own(live))
}

fn has_ended(live: &Live) -> bool {
    matches!(live.job(), Some(JobState::Succeeded | JobState::Failed(_)))
}
