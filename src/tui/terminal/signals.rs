//! The Unix signals that the console handles.

use std::io;

use rustix::process::Signal as Raw;
use tokio::signal::unix::{self, SignalKind};

pub enum Signal {
    End,
    /// What a terminal sends for ctrl-c or ctrl-\, when it is not in raw mode.
    Interrupt,
    Suspend,
    Resume,
    Resize,
}

pub struct Signals {
    terminate: unix::Signal,
    hang_up: unix::Signal,
    interrupt: unix::Signal,
    quit: unix::Signal,
    suspend: unix::Signal,
    resume: unix::Signal,
    resize: unix::Signal,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let listen = |signal: Raw| unix::signal(SignalKind::from_raw(signal.as_raw()));
        Ok(Self {
            terminate: listen(Raw::TERM)?,
            hang_up: listen(Raw::HUP)?,
            interrupt: listen(Raw::INT)?,
            quit: listen(Raw::QUIT)?,
            suspend: listen(Raw::TSTP)?,
            resume: listen(Raw::CONT)?,
            resize: listen(Raw::WINCH)?,
        })
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            biased;
            _ = self.terminate.recv() => Signal::End,
            _ = self.hang_up.recv() => Signal::End,
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.quit.recv() => Signal::Interrupt,
            _ = self.suspend.recv() => Signal::Suspend,
            _ = self.resume.recv() => Signal::Resume,
            _ = self.resize.recv() => Signal::Resize,
        }
    }
}
