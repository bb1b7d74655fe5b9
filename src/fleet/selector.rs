//! Label selectors and node selector terms, as objects and as `kubectl -l` strings.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::labels::{self, Labels};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

impl Requirement {
    pub fn new<V: Into<String>>(
        key: &str,
        operator: Operator,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        Self {
            key: key.to_owned(),
            operator,
            values: values.into_iter().map(Into::into).collect(),
        }
    }

    pub fn accepts(&self, value: Option<&str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.iter().any(|v| v == value));
        let compared = || Some(value?.parse::<i64>().ok()?.cmp(&self.bound()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => compared().is_some_and(|order| order.is_gt()),
            Operator::Lt => compared().is_some_and(|order| order.is_lt()),
        }
    }

    /// The scheduler cannot parse a bound that is no label value, such as a negative one, so it matches nothing.
    fn bound(&self) -> Option<i64> {
        match self.values.as_slice() {
            [bound] if labels::is_valid_value(bound) => bound.parse().ok(),
            _ => None,
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let negated = text.strip_prefix('!').map(str::trim_start);
        let text = negated.unwrap_or(text);
        let ends_the_key = |c: char| c.is_whitespace() || "=!<>(".contains(c);
        let (key, rest) = text.split_at(text.find(ends_the_key).unwrap_or(text.len()));
        if !labels::is_valid_key(key) {
            return Err(format!("`{key}` is not a label key"));
        }
        let rest = rest.trim();
        let Some((operator, values)) = parse_operator(rest, negated.is_some()) else {
            return Err(format!(
                "expected =, !=, in (…), notin (…), > or < after `{key}`, not `{rest}`"
            ));
        };
        let parsed = Self::new(key, operator, values.into_iter().map(str::trim));
        if let Some(bad) = parsed
            .values
            .iter()
            .find(|value| !labels::is_valid_value(value))
        {
            return Err(format!("`{bad}` is not a label value"));
        }
        if matches!(operator, Operator::Gt | Operator::Lt) && parsed.bound().is_none() {
            return Err(format!("`{key}` can only be compared with a whole number"));
        }
        Ok(parsed)
    }
}

/// Reads what follows a key. Nothing may follow one that is negated with `!`.
fn parse_operator(text: &str, negated: bool) -> Option<(Operator, Vec<&str>)> {
    match (negated, text.is_empty()) {
        (true, true) => return Some((Operator::DoesNotExist, Vec::new())),
        (true, false) => return None,
        (false, true) => return Some((Operator::Exists, Vec::new())),
        (false, false) => {}
    }
    let signs = [
        ("==", Operator::In),
        ("=", Operator::In),
        ("!=", Operator::NotIn),
        (">", Operator::Gt),
        ("<", Operator::Lt),
    ];
    for (sign, operator) in signs {
        if let Some(value) = text.strip_prefix(sign) {
            return Some((operator, vec![value]));
        }
    }
    for (word, operator) in [("in", Operator::In), ("notin", Operator::NotIn)] {
        if let Some(set) = text.strip_prefix(word) {
            let list = set.trim().strip_prefix('(')?.strip_suffix(')')?;
            return Some((operator, list.split(',').collect()));
        }
    }
    None
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let key = &self.key;
        let values = self.values.join(",");
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
        }
    }
}

/// Requirements that must all hold. An empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub match_labels: Labels,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.matches_by(|key| labels.get(key))
    }

    /// `value_of` stands in for the labels.
    pub fn matches_by<'a>(&self, value_of: impl Fn(&str) -> Option<&'a str>) -> bool {
        let mut pairs = self.match_labels.iter();
        let mut requirements = self.match_expressions.iter();
        pairs.all(|(key, value)| value_of(key) == Some(value))
            && requirements.all(|r| r.accepts(value_of(&r.key)))
    }
}

impl From<Labels> for Selector {
    fn from(match_labels: Labels) -> Self {
        Self {
            match_labels,
            match_expressions: Vec::new(),
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        // A comma within parentheses parts values, and any other parts requirements.
        let mut in_set = false;
        let parts = text.split(|c| {
            match c {
                '(' => in_set = true,
                ')' => in_set = false,
                _ => {}
            }
            c == ',' && !in_set
        });
        let match_expressions = parts
            .map(|part| Requirement::parse(part.trim()))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            match_labels: Labels::default(),
            match_expressions,
        })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let pairs = self
            .match_labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        let parts: Vec<_> = pairs
            .chain(self.match_expressions.iter().map(Requirement::to_string))
            .collect();
        f.write_str(&parts.join(","))
    }
}

/// The only field that a node selector term can match.
pub const NAME_FIELD: &str = "metadata.name";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeTerm {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_fields: Vec<Requirement>,
}

impl NodeTerm {
    pub fn is_empty(&self) -> bool {
        self.match_expressions.is_empty() && self.match_fields.is_empty()
    }

    /// Each requirement that a node fails, with the value that the node has.
    pub fn unmet<'a>(
        &'a self,
        name: &'a str,
        labels: &'a Labels,
    ) -> impl Iterator<Item = (&'a Requirement, Option<&'a str>)> {
        let on_labels = self
            .match_expressions
            .iter()
            .map(|r| (r, labels.get(&r.key)));
        on_labels
            .chain(self.match_fields.iter().map(move |r| (r, Some(name))))
            .filter(|(r, value)| !r.accepts(*value))
    }

    pub fn matches(&self, name: &str, labels: &Labels) -> bool {
        !self.is_empty() && self.unmet(name, labels).next().is_none()
    }
}

/// Terms of which one must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeTerms {
    pub node_selector_terms: Vec<NodeTerm>,
}

impl From<Requirement> for NodeTerms {
    fn from(requirement: Requirement) -> Self {
        Self {
            node_selector_terms: vec![NodeTerm {
                match_expressions: vec![requirement],
                ..NodeTerm::default()
            }],
        }
    }
}

impl NodeTerms {
    pub fn matches(&self, name: &str, labels: &Labels) -> bool {
        self.node_selector_terms
            .iter()
            .any(|term| term.matches(name, labels))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_selector_string_matches_as_kubectl_does() {
        let labels: Labels = [("size", "large"), ("example.com/id", "007"), ("blank", "")]
            .into_iter()
            .collect();
        let matches = |text: &str| text.parse::<Selector>().unwrap().matches(&labels);
        for text in [
            "",
            "size==large",
            " size in (small, large) , !gone",
            "gone!=x",
            "gone notin (x)",
            "example.com/id>6",
            "blank=",
        ] {
            assert!(matches(text), "{text}");
        }
        for text in [
            "size=small",
            "size=large,gone",
            "example.com/id<7",
            "size>1",
            "gone=",
            "!size",
        ] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn a_bad_selector_names_the_cause() {
        let error = |text: &str| text.parse::<Selector>().unwrap_err();
        assert_eq!(error("a=b,"), "`` is not a label key");
        assert_eq!(error("a=b c"), "`b c` is not a label value");
        assert_eq!(error("a>x"), "`a` can only be compared with a whole number");
        assert!(error("a in (b").ends_with("not `in (b`"));
    }

    #[test]
    fn an_empty_node_term_matches_nothing() {
        assert!(!NodeTerm::default().matches("store-1", &Labels::default()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn whatever_parses_prints_as_itself(text in "([ab!=<>(), 1/é]|in|notin){0,12}") {
            if let Ok(selector) = text.parse::<Selector>() {
                prop_assert_eq!(selector.to_string().parse(), Ok(selector));
            }
        }
    }
}
