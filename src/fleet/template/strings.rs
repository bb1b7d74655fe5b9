//! Visiting every string of a template, as filling in placeholders does.

use super::pod_template::Template;
use crate::fleet::tree::{self, FieldPath};

impl Template {
    /// Visits every string value. Keys are not visited.
    pub fn edit_strings(&mut self, edit: &mut dyn FnMut(&FieldPath, &mut String)) {
        tree::edit_strings(&mut self.0, edit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(yaml: &str) -> Template {
        serde_saphyr::from_str(yaml).unwrap()
    }

    #[test]
    fn only_the_fields_that_the_kubelet_expands_count_as_expanded() {
        let mut all = template(
            "{metadata: {annotations: {a: x}}, spec: {initContainers: [{image: x, args: [x], env: [{name: x, value: x}],
              livenessProbe: {exec: {command: [x]}}, lifecycle: {preStop: {exec: {command: [x]}}}}]}}",
        );
        let mut expanded = Vec::new();
        all.edit_strings(&mut |path, _| {
            if path.is_expanded() {
                expanded.push(path.field.replace("spec.initContainers[0].", ""));
            }
        });
        assert_eq!(
            expanded,
            ["args[0]", "env[0].value", "livenessProbe.exec.command[0]"]
        );
    }
}
