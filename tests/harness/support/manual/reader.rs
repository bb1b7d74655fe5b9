//! Somebody with a page, a shell and a cluster.

use std::collections::VecDeque;
use std::fs;
use std::time::Duration;

use super::markdown::{self, Action, Example, Step};
use super::output;
use crate::support::{Call, project_file};
use crate::{Cluster, User};

/// On real kubelets, among other tests, a whole stack takes a while to come up.
const PATIENCE: Duration = Duration::from_mins(5);

/// A page shows an exit code with this command. Where it does not, the code must be 0.
const SHOW_EXIT_CODE: &str = "echo $?";

pub struct Reader<'a> {
    cluster: &'a Cluster,
    page: &'static str,
    steps: VecDeque<Step>,
    exit_code: i32,
    differences: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn of(page: &'static str, cluster: &'a Cluster) -> Self {
        let home = cluster.dir();
        fs::create_dir(home.join(".kube")).unwrap();
        fs::copy(cluster.kubeconfig(User::Admin), home.join(".kube/config")).unwrap();
        std::os::unix::fs::symlink(project_file("assets"), home.join("assets")).unwrap();

        let steps = markdown::steps(&fs::read_to_string(project_file(page)).unwrap());
        assert!(!steps.is_empty(), "{page} has no example");
        Self {
            cluster,
            page,
            steps: steps.into(),
            exit_code: 0,
            differences: Vec::new(),
        }
    }

    /// Runs a command that the page takes for granted.
    #[track_caller]
    pub fn prepare(&self, command: &str) {
        self.shell(command).ok();
    }

    /// Follows the page, and stops before the examples under `heading`.
    #[track_caller]
    pub fn follow_until(&mut self, heading: &str) {
        let count = self.steps.iter().position(|step| step.heading == heading);
        let Some(count) = count else {
            panic!("{} has no example under `{heading}`", self.page)
        };
        self.take_steps(count);
    }

    /// Fails with every difference at once, so that one run is enough to mend a page.
    #[track_caller]
    pub fn follow_to_the_end(mut self) {
        self.take_steps(self.steps.len());
        assert!(
            self.differences.is_empty(),
            "\n{}",
            self.differences.join("\n")
        );
    }

    fn take_steps(&mut self, count: usize) {
        for _ in 0..count {
            match self.steps.pop_front().unwrap().action {
                Action::Save { file, text } => {
                    fs::write(self.cluster.dir().join(file), text).unwrap();
                }
                Action::Run(example) => self.run(&example),
            }
        }
    }

    fn run(&mut self, example: &Example) {
        // Each command has a new shell, which is first told the last exit code.
        let command = format!("(exit {}); {}", self.exit_code, example.command);
        let outcome = self.shell(&command).spawn().finish();
        self.exit_code = outcome.code.expect("no signal ends the command");

        let is_code_as_shown = self.exit_code == 0 || self.shows_exit_code_next();
        if !is_code_as_shown || !output::is_as_shown(&outcome.stdout, &example.output) {
            self.differences.push(format!(
                "{}:{} differs. The command exited {} and printed:\n{}",
                self.page, example.line_number, self.exit_code, outcome.stdout
            ));
        }
    }

    fn shows_exit_code_next(&self) -> bool {
        match self.steps.front().map(|step| &step.action) {
            Some(Action::Run(example)) => example.command == SHOW_EXIT_CODE,
            _ => false,
        }
    }

    fn shell(&self, command: &str) -> Call {
        // A terminal shows both streams as one.
        Call::shell(self.cluster.dir(), &format!("exec 2>&1; {command}")).patience(PATIENCE)
    }
}
