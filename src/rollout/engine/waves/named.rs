//! Finding the stores of the waves that an operator names.

use super::candidate::Candidate;
use crate::fleet::text;
use crate::rollout::spec::{Members, NamedWave, Stage, Stages, StoreId, Traits};

/// For each candidate, the wave that an operator named for it. A name beats a zone, a trait or a state; between
/// two of those the earlier wave wins.
pub fn resolve(
    named: &[NamedWave],
    candidates: &[Candidate],
    stages: &Stages,
    traits: &Traits,
) -> Result<Vec<Option<Stage>>, String> {
    let mut waves = vec![None; candidates.len()];
    let mut named: Vec<_> = named.iter().collect();
    named.sort_by_key(|flag| (!is_by_name(flag), flag.wave));
    for flag in named {
        if let Err(cause) = place(flag, candidates, stages, traits, &mut waves) {
            return Err(format!(
                "--wave {}: {cause}",
                text::shorten(&flag.to_string(), 60)
            ));
        }
    }
    Ok(waves)
}

fn place(
    flag: &NamedWave,
    candidates: &[Candidate],
    stages: &Stages,
    traits: &Traits,
    waves: &mut [Option<Stage>],
) -> Result<(), String> {
    let count = stages.sizes().len();
    if flag.wave > Stage(count) {
        return Err(format!(
            "the stages {stages} make only {}",
            text::count(count, "wave")
        ));
    }
    check(&flag.members, candidates, traits)?;

    for (candidate, wave) in candidates.iter().zip(&mut *waves) {
        if !is_member(candidate, &flag.members, traits) {
            continue;
        }
        let first = *wave.get_or_insert(flag.wave);
        if first != flag.wave && is_by_name(flag) {
            return Err(format!("{} is named for wave {first} too", candidate.name));
        }
    }
    if !waves.contains(&Some(flag.wave)) {
        return Err("it matches no store that is not in another named wave".to_owned());
    }
    Ok(())
}

/// The stores that `members` means.
pub fn select(
    members: &Members,
    candidates: &[Candidate],
    traits: &Traits,
) -> Result<Vec<StoreId>, String> {
    check(members, candidates, traits)?;
    let found = candidates
        .iter()
        .filter(|it| is_member(it, members, traits));
    Ok(found.map(|candidate| candidate.name.into()).collect())
}

fn check(members: &Members, candidates: &[Candidate], traits: &Traits) -> Result<(), String> {
    match members {
        Members::Stores(names) => check_known(
            "store",
            names,
            candidates.iter().map(|store| store.name).collect(),
        )?,
        Members::Zones(zones) => check_known(
            "zone",
            zones,
            candidates.iter().map(Candidate::zone).collect(),
        )?,
        Members::Data(condition) => traits.check(&condition.on_a_column())?,
        Members::Label(_) | Members::Failing => {}
    }
    Ok(())
}

fn check_known(kind: &str, names: &[String], known: Vec<&str>) -> Result<(), String> {
    match names.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(format!(
            "the fleet has no {kind} {name}{}",
            text::suggest(name, known.into_iter())
        )),
        None => Ok(()),
    }
}

fn is_by_name(flag: &NamedWave) -> bool {
    matches!(flag.members, Members::Stores(_))
}

fn is_member(candidate: &Candidate, members: &Members, traits: &Traits) -> bool {
    match members {
        Members::Stores(names) => names.iter().any(|name| name == candidate.name),
        Members::Zones(zones) => zones.iter().any(|zone| zone == candidate.zone()),
        Members::Label(selector) => traits.matches(candidate.name, selector),
        Members::Data(condition) => traits.meets(candidate.name, &condition.on_a_column()),
        Members::Failing => candidate.failing,
    }
}
