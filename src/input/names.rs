//! The list behind `@FILE`.

use super::blank::trim;
use super::source::Source;

/// Each name with its line. Names go by lines or commas, and `#` starts a comment.
/// Letter case is kept, since it matters in a zone's name.
pub fn read_names(source: &Source) -> Vec<(usize, String)> {
    let mut names = Vec::new();
    for (line, text) in (1..).zip(source.text.lines()) {
        let text = text.split_once('#').map_or(text, |(before, _)| before);
        // Spreadsheets also write semicolons, tabs and quotes, none of which a name can hold.
        for cell in text.split([',', ';', '\t']) {
            let name = trim(trim(cell).trim_matches('"'));
            if !name.is_empty() {
                names.push((line, name.to_owned()));
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_by_lines_or_commas_without_comments_or_blanks() {
        let names = read_names(&Source::of("# pilots, all\ns1, s2,\n\n \"East\"; # busy\n"));
        assert_eq!(
            names,
            [
                (2, "s1".to_owned()),
                (2, "s2".to_owned()),
                (4, "East".to_owned())
            ]
        );
    }
}
