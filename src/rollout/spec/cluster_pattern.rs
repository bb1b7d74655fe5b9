//! Which kubeconfigs are a rollout's stores.

use std::fmt;
use std::str::FromStr;

use super::text_form::stored_as_text;
use crate::fleet::text::store_of_a_file;
use wildmatch::WildMatch;

/// Names with `*` and `?`, between commas. One that begins with `!` leaves out what it matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterPattern(String);

stored_as_text!(ClusterPattern);

impl ClusterPattern {
    pub fn matches(&self, store: &str) -> bool {
        let mut is_in = false;
        for part in self.0.split(',') {
            match part.strip_prefix('!') {
                Some(left_out) if matches(left_out, store) => return false,
                Some(_) => {}
                None => is_in |= matches(part, store),
            }
        }
        is_in
    }
}

fn matches(glob: &str, name: &str) -> bool {
    WildMatch::new(glob).matches(name)
}

impl FromStr for ClusterPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split(',').map(str::trim).collect();
        if parts
            .iter()
            .any(|part| part.trim_start_matches('!').is_empty())
        {
            return Err(format!("`{text}` has an empty name"));
        }
        if parts.iter().all(|part| part.starts_with('!')) {
            return Err(format!(
                "`{text}` only leaves out: begin with what to take, as in `store-*,{text}`"
            ));
        }
        let names: Vec<String> = parts.into_iter().map(store_of_a_file).collect();
        Ok(Self(names.join(",")))
    }
}

impl fmt::Display for ClusterPattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_what_any_name_matches_and_no_exclusion_does() {
        let pattern: ClusterPattern = "Store-*, depot-?, !*-13".parse().unwrap();
        let names = ["store-1", "store-13", "depot-1", "depot-10", "hub"];
        assert_eq!(
            names.map(|name| pattern.matches(name)),
            [true, false, true, false, false]
        );
        assert!(
            "!hub"
                .parse::<ClusterPattern>()
                .unwrap_err()
                .contains("only leaves out")
        );
        assert!(
            "a,,b"
                .parse::<ClusterPattern>()
                .unwrap_err()
                .contains("empty name")
        );
    }
}
