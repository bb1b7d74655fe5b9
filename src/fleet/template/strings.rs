//! Visiting every string of a template, as filling in placeholders does.

use serde_json::Value;

use super::pod_template::Template;

/// Where a string stands in a template.
pub struct FieldPath<'a> {
    /// Such as `spec.containers[0].image`.
    pub field: &'a str,
}

impl FieldPath<'_> {
    /// Whether the kubelet expands `$(VAR)` and `$$` here.
    pub fn is_expanded(&self) -> bool {
        let Some(inside) = self.within_container() else {
            return false;
        };
        let is_env_value = inside.starts_with("env[") && inside.ends_with("].value");
        let is_command = inside.starts_with("command[")
            || inside.starts_with("args[")
            || inside.contains("Probe.exec.command[");
        is_env_value || is_command || inside.ends_with("].subPathExpr")
    }

    fn within_container(&self) -> Option<&str> {
        let in_spec = self.field.strip_prefix("spec.")?;
        // Without its first letter, the word matches `initContainers` too.
        let (_, from_index) = in_spec.split_once("ontainers[")?;
        let (_, inside) = from_index.split_once("].")?;
        Some(inside)
    }
}

impl Template {
    /// Visits every string value. Keys are not visited.
    pub fn edit_strings(&mut self, edit: &mut dyn FnMut(&FieldPath, &mut String)) {
        walk(&mut self.0, &mut String::new(), edit);
    }
}

fn walk(tree: &mut Value, field: &mut String, edit: &mut dyn FnMut(&FieldPath, &mut String)) {
    let length = field.len();
    match tree {
        Value::String(text) => edit(&FieldPath { field }, text),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                field.extend(["[", &index.to_string(), "]"]);
                walk(item, field, edit);
                field.truncate(length);
            }
        }
        Value::Object(entries) => {
            for (key, item) in entries {
                field.extend([if length == 0 { "" } else { "." }, key]);
                walk(item, field, edit);
                field.truncate(length);
            }
        }
        _ => {}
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
