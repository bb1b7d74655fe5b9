//! A Secret's values for one store, which stay hidden until they are sent.

use super::plan::Plan;
use crate::fleet::stack::{SecretPart, SecretValues};
use crate::rollout::spec::placeholder::{self, Detail, Piece};

impl Plan<'_> {
    pub fn secret_values(&self, position: usize) -> SecretValues {
        let parts_of = |text| {
            placeholder::pieces(text)
                .into_iter()
                .filter_map(|piece| part(self, piece))
        };
        let values = self.component(position).values.iter();
        values
            .map(|(key, text)| (key.clone(), parts_of(text).collect()))
            .collect()
    }
}

/// Only a hidden column is looked up, so that no label of a node can ask for another store's password.
fn part(plan: &Plan, piece: Piece) -> Option<SecretPart> {
    let hidden = |text: &str| (!text.is_empty()).then(|| SecretPart::Hidden(text.to_owned()));
    let (detail, default) = match piece {
        Piece::Text(text) | Piece::Lookalike(text) => return hidden(text),
        Piece::Hole { detail, default } => (detail, default),
    };
    let Some(value) = plan.value(&detail).filter(|value| !value.is_empty()) else {
        return hidden(default?);
    };
    match detail {
        Detail::Data(column) if plan.spec.inventory.hidden.contains(&column) => hidden(value),
        _ => Some(SecretPart::Plain(value.as_bytes().to_vec())),
    }
}
