//! Finds what a page asks its reader to do.
//!
//! A `console` block holds commands, each after `$ ` and followed by its output. A block whose fence names a file after
//! the language, such as `yaml pos.yaml`, is that file. Other blocks are only for reading.

pub struct Step {
    /// The nearest heading above it.
    pub heading: String,
    pub action: Action,
}

pub enum Action {
    Save { file: String, text: String },
    Run(Example),
}

pub struct Example {
    pub line_number: usize,
    pub command: String,
    pub output: Vec<String>,
}

type NumberedLine<'a> = (usize, &'a str);

pub fn steps(page: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut heading = "";
    let mut lines = (1..).zip(page.lines());
    while let Some((_, line)) = lines.next() {
        if line.starts_with('#') {
            heading = line.trim_start_matches('#').trim();
        }
        let Some(fence) = line.strip_prefix("```") else {
            continue;
        };
        let block: Vec<_> = lines
            .by_ref()
            .take_while(|(_, line)| *line != "```")
            .collect();
        for action in actions(fence, &block) {
            let heading = heading.to_owned();
            steps.push(Step { heading, action });
        }
    }
    steps
}

fn actions(fence: &str, block: &[NumberedLine]) -> Vec<Action> {
    if fence == "console" {
        return examples(block).into_iter().map(Action::Run).collect();
    }
    let Some((_language, file)) = fence.split_once(' ') else {
        return Vec::new();
    };
    let lines: Vec<_> = block.iter().map(|(_, line)| *line).collect();
    vec![Action::Save {
        file: file.to_owned(),
        text: lines.join("\n") + "\n",
    }]
}

fn examples(block: &[NumberedLine]) -> Vec<Example> {
    let mut examples = Vec::new();
    for &(line_number, line) in block {
        if let Some(command) = line.strip_prefix("$ ") {
            examples.push(Example {
                line_number,
                command: command.to_owned(),
                output: Vec::new(),
            });
            continue;
        }
        let example = examples
            .last_mut()
            .expect("a console block begins with a command");
        if example.command.ends_with('\\') {
            example.command.push('\n');
            example.command.push_str(line);
        } else {
            example.output.push(line.to_owned());
        }
    }
    examples
}
