//! The thread that reads the keys, and can leave them to another program.

use std::io;
use std::sync::mpsc as blocking;
use std::time::Duration;

use crossterm::event::{self, Event};
use tokio::sync::{mpsc, oneshot};

/// A read cannot be interrupted, so the thread looks up this often to see whether it is to stop.
const LOOK_UP: Duration = Duration::from_millis(100);

struct PauseRequest {
    stopped: oneshot::Sender<()>,
    /// Nothing is sent on it. The pause lasts until its other end is dropped.
    lasts: blocking::Receiver<()>,
}

/// No key is read for as long as this is kept.
pub struct Pause {
    _lasts: blocking::Sender<()>,
}

pub struct Keyboard {
    events: mpsc::UnboundedReceiver<Event>,
    pauses: blocking::Sender<PauseRequest>,
}

impl Keyboard {
    pub fn open() -> Self {
        let (typed, events) = mpsc::unbounded_channel();
        let (pauses, requests) = blocking::channel();
        // On a dead terminal a read can spin for ever, so nothing may wait for this thread to end.
        std::thread::spawn(move || read(&typed, &requests));
        Self { events, pauses }
    }

    /// It is `None` once the terminal has ended.
    pub async fn next(&mut self) -> Option<Event> {
        self.events.recv().await
    }

    pub fn is_idle(&self) -> bool {
        self.events.is_empty()
    }

    /// Keys that were typed ahead are dropped, as they were meant for the other program.
    pub async fn pause(&mut self) -> Pause {
        let (stopped, has_stopped) = oneshot::channel();
        let (held, lasts) = blocking::channel();
        let _ = self.pauses.send(PauseRequest { stopped, lasts });
        let _ = has_stopped.await;
        while self.events.try_recv().is_ok() {}
        Pause { _lasts: held }
    }
}

fn read(
    typed: &mpsc::UnboundedSender<Event>,
    pauses: &blocking::Receiver<PauseRequest>,
) -> io::Result<()> {
    while !typed.is_closed() {
        if event::poll(LOOK_UP)? {
            let _ = typed.send(event::read()?);
        } else if let Ok(pause) = pauses.try_recv() {
            let _ = pause.stopped.send(());
            let _ = pause.lasts.recv();
        }
    }
    Ok(())
}
