//! ConfigMaps that a pod names in its arguments or variables, and so reads from the API server by itself.

use crate::fleet::Template;
use crate::rollout::spec::SingleWorkload;

/// Warns of each ConfigMap of the manifest that the pod names in such a way. Those that are `unstaged` have no
/// reference that rollwave could point at a copy.
pub fn config_warnings(components: &SingleWorkload, unstaged: &[String]) -> Vec<String> {
    let workload = &components.workload;
    let texts = texts(&workload.template);
    let mut warnings = Vec::new();
    for name in unstaged {
        if let Some(Text { field, .. }) = texts
            .iter()
            .find(|text| text.words().any(|word| holds(word, name)))
        {
            warnings.push(format!(
                "ConfigMap/{name} is named only in {}, so it is NOT staged: apply it yourself, which changes it for \
                 every store at once, or mount it",
                workload.manifest_field(field)
            ));
        }
    }
    for name in components.config_maps.iter().map(|config| &config.name) {
        // The folder that it is mounted on often has its name.
        let names_it = |word: &str| !word.starts_with('/') && holds(word, name);
        if let Some(Text { field, .. }) = texts.iter().find(|text| text.words().any(names_it)) {
            warnings.push(format!(
                "ConfigMap/{name} is staged as a copy with another name, but {} still names the original, which is \
                 left alone",
                workload.manifest_field(field)
            ));
        }
    }
    warnings
}

/// A command, an argument or a variable's value.
struct Text {
    field: String,
    text: String,
}

impl Text {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.text
            .split(|c: char| c.is_whitespace() || "=,'\"".contains(c))
    }
}

fn texts(template: &Template) -> Vec<Text> {
    let mut texts = Vec::new();
    template.clone().edit_strings(&mut |spot, text| {
        if spot.is_expanded() {
            texts.push(Text {
                field: spot.field.to_owned(),
                text: text.clone(),
            });
        }
    });
    texts
}

/// Whether the name stands in the word whole, as in `retail/prices`, and not as a part of a longer name.
fn holds(word: &str, name: &str) -> bool {
    word.split(|c: char| !c.is_alphanumeric() && !"-._".contains(c))
        .any(|part| part == name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rollout::spec::{ConfigMap, Workload};

    fn workload(container: &str) -> Workload {
        let template =
            serde_saphyr::from_str(&format!("spec: {{initContainers: [{{{container}}}]}}"))
                .unwrap();
        Workload {
            template,
            ..Workload::default()
        }
    }

    #[test]
    fn a_config_map_that_is_named_only_in_text_is_warned_of() {
        let warnings = |container| {
            config_warnings(
                &SingleWorkload {
                    workload: workload(container),
                    config_maps: Vec::new(),
                },
                &["prices".to_owned()],
            )
        };
        for (container, field) in [
            ("args: ['--configmap=$(NAMESPACE)/prices']", "args[0]"),
            (
                "command: [sh, -c, 'kubectl get cm prices; run']",
                "command[2]",
            ),
            ("env: [{name: MAPS, value: 'taxes,prices'}]", "env[0].value"),
        ] {
            let expected = format!(
                "ConfigMap/prices is named only in spec.template.spec.initContainers[0].{field},"
            );
            assert!(
                warnings(container).concat().starts_with(&expected),
                "{container}"
            );
        }
        assert!(
            warnings("name: prices, args: [--prices, old-prices, prices.yaml, prices_db]")
                .is_empty()
        );
    }

    #[test]
    fn a_staged_config_map_whose_original_is_named_too_is_warned_of() {
        let configs = vec![ConfigMap {
            name: "prices".to_owned(),
            ..ConfigMap::default()
        }];
        let warnings = |container| {
            config_warnings(
                &SingleWorkload {
                    config_maps: configs.clone(),
                    workload: workload(container),
                },
                &[],
            )
        };
        assert!(
            warnings("args: [--watch=prices]")
                .concat()
                .contains("still names the original")
        );
        assert!(warnings("args: [--file=/etc/prices/today.csv]").is_empty());
    }
}
