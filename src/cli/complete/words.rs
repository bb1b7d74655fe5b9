//! Finds a flag's values on a command line that is still being typed.

/// The last of a flag's values.
pub fn value(words: &[String], spellings: &[&str]) -> Option<String> {
    values(words, spellings).pop()
}

/// A flag's values on a line that is unfinished, and that the shell has not expanded. Bash makes a word of `=`.
pub fn values(words: &[String], spellings: &[&str]) -> Vec<String> {
    let words = rejoin_names(words);
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let later = &words[at + 1..];
        let value = spellings
            .iter()
            .find_map(|flag| value_of(flag, word, later));
        found.extend(value.map(expand));
    }
    found
}

/// The value that `word` gives to `flag`, in itself or in the words after it.
fn value_of<'a>(flag: &str, word: &'a str, later: &'a [String]) -> Option<&'a str> {
    let rest = word.strip_prefix(flag)?;
    if rest.is_empty() {
        return later.iter().map(String::as_str).find(|word| *word != "=");
    }
    if let Some(value) = rest.strip_prefix('=') {
        return Some(value);
    }
    let is_short = !flag.starts_with("--");
    is_short.then_some(rest)
}

/// Bash also splits `system:serviceaccount:retail:deployer` at each colon, and `ann@example.com` at the `@`.
fn rejoin_names(words: &[String]) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    let mut follows_separator = false;
    for word in words {
        let is_separator = word == ":" || word == "@";
        match joined.last_mut() {
            Some(last) if is_separator || follows_separator => last.push_str(word),
            _ => joined.push(word.clone()),
        }
        follows_separator = is_separator;
    }
    joined
}

/// Does what the shell would: drops the quotes, and fills in the home folder.
fn expand(word: &str) -> String {
    let word = word.trim_matches(['\'', '"']);
    match word.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest).display().to_string(),
        None => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_found_however_the_shell_split_it() {
        for line in [
            "-n retail",
            "-nretail",
            "--namespace=retail",
            "--namespace = retail",
            "-n a -n 'retail' --nodes",
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(
                value(&words, &["--namespace", "-n"]).as_deref(),
                Some("retail"),
                "{line}"
            );
        }
    }

    #[test]
    fn the_user_and_every_group_are_found_though_bash_split_them() {
        let line = "--as-group system : masters --as ann @ example.com --as-group=tills status";
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        assert_eq!(value(&words, &["--as"]).as_deref(), Some("ann@example.com"));
        assert_eq!(values(&words, &["--as-group"]), ["system:masters", "tills"]);
    }
}
