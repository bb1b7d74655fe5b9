//! Cuts a list into its items as the bytes arrive, so that no more than one is ever held as JSON.

/// For `{"metadata": {…}, "items": [{…}, {…}]}`. It only finds where each item ends; a real parser reads it.
#[derive(Default)]
pub struct Splitter {
    /// The list without its items.
    pub shell: Vec<u8>,
    item: Vec<u8>,
    depth: usize,
    in_items: bool,
    in_string: bool,
    escaped: bool,
}

const ITEM_DEPTH: usize = 2;

impl Splitter {
    pub fn feed<E>(
        &mut self,
        bytes: &[u8],
        mut found: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut from, mut at) = (0, 0);
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            if self.in_string {
                (self.in_string, self.escaped) =
                    (self.escaped || byte != b'"', !self.escaped && byte == b'\\');
                if self.in_string && !self.escaped {
                    at += bytes[at..]
                        .iter()
                        .take_while(|byte| !matches!(byte, b'"' | b'\\'))
                        .count();
                }
                continue;
            }
            match byte {
                b'"' => self.in_string = true,
                b'[' if self.depth == 1 => {
                    self.shell.extend_from_slice(&bytes[from..at]);
                    (from, self.depth, self.in_items) = (at, ITEM_DEPTH, true);
                }
                b'{' | b'[' => {
                    if self.in_items && self.depth == ITEM_DEPTH {
                        self.item.clear();
                        from = at - 1;
                    }
                    self.depth += 1;
                }
                b'}' | b']' => {
                    self.depth = self.depth.saturating_sub(1);
                    if self.in_items && self.depth == ITEM_DEPTH {
                        self.item.extend_from_slice(&bytes[from..at]);
                        found(&self.item)?;
                        from = at;
                    } else if self.in_items && self.depth < ITEM_DEPTH {
                        (from, self.in_items) = (at - 1, false);
                    }
                }
                _ => {}
            }
        }
        if self.in_items {
            &mut self.item
        } else {
            &mut self.shell
        }
        .extend_from_slice(&bytes[from..]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #[test]
        fn any_list_cut_anywhere_gives_its_items_and_its_shell(texts in prop::collection::vec(r#"[a\\"{}\[\],é]{0,6}"#, 0..4), size in 1..40_usize, pretty: bool) {
            let items: Vec<_> = texts.iter().map(|text| json!({"a": [{"b": text}], text.as_str(): {}})).collect();
            let list = json!({"a": "[{\\", "items": items, "metadata": {"continue": "\"]"}});
            let (text, mut splitter, mut found) = (if pretty { format!("{list:#}") } else { list.to_string() }, Splitter::default(), Vec::new());
            for chunk in text.as_bytes().chunks(size) {
                splitter.feed(chunk, |item| serde_json::from_slice::<Value>(item).map(|item| found.push(item))).unwrap();
            }
            prop_assert_eq!(found, items);
            prop_assert_eq!(serde_json::from_slice::<Value>(&splitter.shell).unwrap(), json!({"a": "[{\\", "items": [], "metadata": {"continue": "\"]"}}));
        }
    }
}
