//! Lending the terminal to another program. The console's jobs, its driver among them, go on meanwhile.

use std::io;
use std::process::{Child, ExitStatus};

use rustix::process::{self, Pid, kill_process};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use tokio::task::spawn_blocking;

use super::device::{Stop, Terminal};
use super::keyboard::Keyboard;
use super::signals::{Signal, Signals};
use crate::tui::program::Program;

pub struct Loan<'a> {
    pub terminal: &'a mut Terminal,
    pub keyboard: &'a mut Keyboard,
    pub signals: &'a mut Signals,
}

pub enum Outcome {
    /// The console has the terminal again.
    Returned,
    /// The same, but the program never ran.
    NotStarted(String),
    /// The console has been told to end, or its terminal is gone.
    End,
}

impl Loan<'_> {
    pub async fn run(mut self, program: &Program) -> io::Result<Outcome> {
        let pause = tokio::select! {
            pause = self.keyboard.pause() => pause,
            () = until_told_to_end(self.signals, self.terminal) => return Ok(Outcome::End),
        };
        self.terminal.leave();
        let modes = tcgetattr(io::stdin())?;
        self.terminal.print(&program.heading);
        let child = match program.start() {
            Ok(child) => child,
            Err(cause) => {
                self.terminal.resume()?;
                return Ok(Outcome::NotStarted(cause));
            }
        };
        let status = self.wait_for(child).await;
        // A program that is killed leaves its own modes behind.
        let has_hung_up = tcsetattr(io::stdin(), OptionalActions::Flush, &modes).is_err();
        let Some(status) = status?.filter(|_| !has_hung_up) else {
            return Ok(Outcome::End);
        };
        crossterm::terminal::enable_raw_mode()?;
        drop(pause);
        if program.waits || !status.success() {
            let words = format!(
                "{} ended with {status}. Press any key to return.",
                program.name
            );
            self.terminal.print(&words);
            if !self.wait_for_a_key().await {
                crossterm::terminal::disable_raw_mode()?;
                return Ok(Outcome::End);
            }
        }
        self.terminal.resume()?;
        Ok(Outcome::Returned)
    }

    /// Returns `None` if the console is to end, and then asks the program to end too.
    async fn wait_for(&mut self, mut child: Child) -> io::Result<Option<ExitStatus>> {
        let id = Pid::from_child(&child);
        tokio::select! {
            biased;
            ended = spawn_blocking(move || child.wait()) => Ok(Some(ended??)),
            () = until_told_to_end(self.signals, self.terminal) => {
                let _ = kill_process(id, process::Signal::TERM);
                Ok(None)
            }
        }
    }

    /// Returns whether one came.
    async fn wait_for_a_key(&mut self) -> bool {
        loop {
            tokio::select! {
                biased;
                () = until_told_to_end(self.signals, self.terminal) => return false,
                event = self.keyboard.next() => match event {
                    Some(event) if event.is_key() => return true,
                    Some(_) => {}
                    None => return false,
                }
            }
        }
    }
}

/// The terminal sends ctrl-c and ctrl-z to both programs. The first is for the other one alone.
async fn until_told_to_end(signals: &mut Signals, terminal: &mut Terminal) {
    loop {
        match signals.next().await {
            Signal::End => return,
            Signal::Suspend => terminal.suspend(Stop::Process),
            Signal::Interrupt | Signal::Resume | Signal::Resize => {}
        }
    }
}
