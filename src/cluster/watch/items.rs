//! Cuts a list into its items as the bytes arrive, so that no more than one is ever held as JSON.

/// For `{"metadata": {…}, "items": [{…}, {…}]}`. It only finds where each item ends; a real parser reads it.
#[derive(Default)]
pub struct Splitter {
    /// The list without its items.
    pub shell: Vec<u8>,
    item: Vec<u8>,
    depth: usize,
    in_items: bool,
    quoting: Quoting,
}

#[derive(Clone, Copy, Default)]
enum Quoting {
    #[default]
    Outside,
    InString,
    AfterBackslash,
}

const ITEM_DEPTH: usize = 2;

impl Splitter {
    pub fn feed<E>(
        &mut self,
        bytes: &[u8],
        mut found: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        // The bytes before `kept` are in the shell or in an item already, or lay between two items.
        let mut kept = 0;
        let mut next = 0;
        while let Some(at) = self.next_bracket(bytes, next) {
            next = at + 1;
            match bytes[at] {
                b'[' if self.depth == 1 => {
                    self.shell.extend_from_slice(&bytes[kept..next]);
                    kept = next;
                    self.depth = ITEM_DEPTH;
                    self.in_items = true;
                }
                b'{' | b'[' => {
                    if self.is_between_items() {
                        self.item.clear();
                        kept = at;
                    }
                    self.depth += 1;
                }
                _ => {
                    self.depth = self.depth.saturating_sub(1);
                    if self.is_between_items() {
                        self.item.extend_from_slice(&bytes[kept..next]);
                        found(&self.item)?;
                        kept = next;
                    } else if self.in_items && self.depth < ITEM_DEPTH {
                        kept = at;
                        self.in_items = false;
                    }
                }
            }
        }
        let unfinished = if self.in_items {
            &mut self.item
        } else {
            &mut self.shell
        };
        unfinished.extend_from_slice(&bytes[kept..]);
        Ok(())
    }

    fn is_between_items(&self) -> bool {
        self.in_items && self.depth == ITEM_DEPTH
    }

    /// Where the next bracket outside a string is.
    fn next_bracket(&mut self, bytes: &[u8], mut at: usize) -> Option<usize> {
        while at < bytes.len() {
            self.quoting = match (self.quoting, bytes[at]) {
                (Quoting::Outside, b'{' | b'[' | b']' | b'}') => return Some(at),
                (Quoting::Outside, b'"') | (Quoting::AfterBackslash, _) => Quoting::InString,
                (Quoting::InString, b'"') => Quoting::Outside,
                (Quoting::InString, b'\\') => Quoting::AfterBackslash,
                (Quoting::InString, _) => {
                    // Most of a list is strings, so they are skipped in one go.
                    at += bytes[at..]
                        .iter()
                        .position(|byte| matches!(byte, b'"' | b'\\'))?;
                    continue;
                }
                (Quoting::Outside, _) => Quoting::Outside,
            };
            at += 1;
        }
        None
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
            let text = if pretty { format!("{list:#}") } else { list.to_string() };
            let mut splitter = Splitter::default();
            let mut found = Vec::new();
            for chunk in text.as_bytes().chunks(size) {
                splitter.feed(chunk, |item| serde_json::from_slice::<Value>(item).map(|item| found.push(item))).unwrap();
            }
            prop_assert_eq!(found, items);
            prop_assert_eq!(serde_json::from_slice::<Value>(&splitter.shell).unwrap(), json!({"a": "[{\\", "items": [], "metadata": {"continue": "\"]"}}));
        }
    }
}
