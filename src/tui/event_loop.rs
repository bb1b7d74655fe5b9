//! The console's main loop: catch up, draw, wait for something to happen, and carry out the app's commands.

use std::mem::discriminant;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use ratatui::layout::Size;
use tokio::sync::watch;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, sleep_until};

use super::app::modes::stores::Watched;
use super::app::{App, Command, Mode};
use super::fetch::Fetched;
use super::focus::Focus;
use super::guide::Guide;
use super::host::Host;
use super::jobs::{Jobs, Reply};
use super::program::Program;
use super::terminal::{self, Keyboard, Loan, Outcome, Signal, Signals, Stop, Terminal, Throttle};
use super::theme::Colour;
use super::view;
use crate::config::Config;
use crate::fleet::text;
use crate::ops::{Session, Snapshot};

/// How often the terminal is asked for its size, which is also how a hang-up without a signal is found.
const SIZE_POLL: Duration = Duration::from_millis(400);

/// How soon the screen has to be drawn again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Redraw {
    No,
    /// There is news from the cluster, which can come faster than a link carries it.
    Throttled,
    /// Somebody is waiting for it, or the view has gone stale or live.
    Now,
}

pub async fn run(
    session: Session,
    config: Config,
    focus: Option<Focus>,
    guide: Option<Guide>,
    host: Host,
) -> Result<()> {
    let theme = terminal::detect(config.console);
    let watches_everything = focus.is_none();
    let place = session.place().clone();
    let connect = host.connect.clone();
    let app = App::new(
        place,
        config,
        host,
        theme,
        session.view.snapshot(),
        focus,
        guide,
    );
    let mut jobs = Jobs::new(session, watches_everything, connect);
    // The terminal is restored when the loop ends, before the jobs take their time to finish.
    let ended = match EventLoop::open(app, &mut jobs) {
        Ok(event_loop) => event_loop.run().await,
        Err(error) => Err(error),
    };
    jobs.finish().await;
    ended
}

struct EventLoop<'a> {
    app: App,
    jobs: &'a mut Jobs,
    signals: Signals,
    terminal: Terminal,
    keyboard: Keyboard,
    snapshots: watch::Receiver<Arc<Snapshot>>,
    size_poll: Interval,
    redraw: Redraw,
    throttle: Throttle,
}

impl<'a> EventLoop<'a> {
    fn open(app: App, jobs: &'a mut Jobs) -> Result<Self> {
        let signals = Signals::listen()?;
        let terminal = Terminal::open(app.config.console.mouse)?;
        let mut size_poll = interval(SIZE_POLL);
        size_poll.set_missed_tick_behavior(MissedTickBehavior::Skip);
        Ok(Self {
            app,
            snapshots: subscribe(jobs),
            jobs,
            signals,
            terminal,
            keyboard: Keyboard::open(),
            size_poll,
            redraw: Redraw::Now,
            throttle: Throttle::new(),
        })
    }

    async fn run(mut self) -> Result<()> {
        while let Some(size) = self.terminal.size() {
            self.catch_up(size);
            let held_until = self.draw_if_due();
            if self.wait(held_until).await?.is_break()
                || self.carry_out_commands().await?.is_break()
            {
                break;
            }
        }
        Ok(())
    }

    fn ask_for(&mut self, redraw: Redraw) {
        self.redraw = self.redraw.max(redraw);
    }

    /// Takes in what changes without an event: the time, the session's remarks and the terminal's size.
    fn catch_up(&mut self, size: Size) {
        if self.app.clock.advance(self.jobs.session().now()) {
            self.ask_for(Redraw::Throttled);
        }
        if let Some(remark) = self.jobs.session().remarks.take().pop() {
            self.app.say(Colour::Warn, text::plain(&remark.to_string()));
            self.ask_for(Redraw::Throttled);
        }
        if self.app.resize(size) {
            self.ask_for(Redraw::Now);
        }
    }

    /// Returns until when the throttle holds news back, if it does.
    fn draw_if_due(&mut self) -> Option<Instant> {
        let held_until = self.throttle.held_until();
        let draws_news = self.redraw == Redraw::Throttled && held_until.is_none();
        // A busy log could otherwise take every frame, and leave a halt unseen.
        if draws_news && self.snapshots.has_changed().unwrap_or(false) {
            self.app.observe(self.snapshots.borrow_and_update().clone());
        }
        let is_due = draws_news || self.redraw == Redraw::Now;
        // A frame waits for the last one to be written, so a slow terminal skips to the newest.
        let can_draw = self.terminal.is_ready() && self.keyboard.is_idle();
        if !is_due || !can_draw {
            return held_until;
        }
        self.terminal.set_title(self.app.title());
        let bytes = self.terminal.show(view::draw(&self.app));
        self.redraw = Redraw::No;
        if draws_news {
            self.throttle.spend(bytes);
        }
        self.throttle.held_until()
    }

    /// Waits for one thing to happen, and handles it.
    async fn wait(&mut self, held_until: Option<Instant>) -> Result<ControlFlow<()>> {
        let is_held = held_until.is_some();
        tokio::select! {
            biased;
            signal = self.signals.next() => return self.on_signal(signal),
            event = self.keyboard.next() => {
                let Some(event) = event else {
                    return Ok(ControlFlow::Break(()));
                };
                self.app.handle(&event);
                self.ask_for(Redraw::Now);
            }
            Some(reply) = self.jobs.reply() => self.on_reply(reply),
            Ok(()) = self.snapshots.changed(), if !is_held => self.on_snapshot(),
            () = self.terminal.written() => {}
            () = sleep_until(held_until.unwrap_or_else(Instant::now)), if is_held => {}
            _ = self.size_poll.tick() => {
                // A rehearsal shows its time, which no snapshot brings.
                if self.app.remote().is_some() {
                    self.ask_for(Redraw::Throttled);
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn on_signal(&mut self, signal: Signal) -> Result<ControlFlow<()>> {
        match signal {
            Signal::End | Signal::Interrupt => return Ok(ControlFlow::Break(())),
            Signal::Suspend => self.terminal.suspend(Stop::Process),
            Signal::Resume => {
                self.terminal.resume()?;
                self.ask_for(Redraw::Now);
            }
            Signal::Resize => {
                self.terminal.repaint();
                self.ask_for(Redraw::Now);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn on_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Fetched(Fetched::Log(..)) => self.ask_for(Redraw::Throttled),
            _ => self.ask_for(Redraw::Now),
        }
        match reply {
            Reply::Widened(Ok(session)) => {
                self.jobs.widen(session);
                self.snapshots = subscribe(self.jobs);
                self.on_snapshot();
                self.app.watched = Watched::All;
            }
            Reply::Connected(ticket, session) if self.app.awaits(ticket) => self.switch_to(session),
            reply => self.app.receive(reply),
        }
    }

    fn on_snapshot(&mut self) {
        let link_before = discriminant(&self.app.snapshot.link);
        self.app.observe(self.snapshots.borrow_and_update().clone());
        if discriminant(&self.app.snapshot.link) == link_before {
            self.ask_for(Redraw::Throttled);
        } else {
            self.ask_for(Redraw::Now);
        }
    }

    /// Starts afresh, so that no mark, dialog, driver or late reply of one cluster can reach another.
    fn switch_to(&mut self, session: Session) {
        let place = session.place().clone();
        let config = self.app.config.clone();
        self.app = App::new(
            place,
            config,
            self.app.host.clone(),
            self.app.theme,
            session.view.snapshot(),
            None,
            None,
        );
        let jobs = Jobs::new(session, true, self.app.host.connect.clone());
        tokio::spawn(std::mem::replace(self.jobs, jobs).finish());
        self.snapshots = subscribe(self.jobs);
    }

    async fn carry_out_commands(&mut self) -> Result<ControlFlow<()>> {
        for command in self.app.take_commands() {
            match command {
                Command::Quit => return Ok(ControlFlow::Break(())),
                Command::Lend(program) => {
                    if self.lend_terminal(&program).await?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Command::Suspend => self.terminal.suspend(Stop::Job),
                Command::Repaint => self.terminal.repaint(),
                Command::Ring => self.terminal.ring(),
                Command::Copy(words) => self.terminal.copy(&words),
                Command::Run(job) => self.jobs.start(job),
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    async fn lend_terminal(&mut self, program: &Program) -> Result<ControlFlow<()>> {
        let loan = Loan {
            terminal: &mut self.terminal,
            keyboard: &mut self.keyboard,
            signals: &mut self.signals,
        };
        match loan.run(program).await? {
            Outcome::End => return Ok(ControlFlow::Break(())),
            Outcome::NotStarted(cause) => self.app.mode = Mode::Failure(cause),
            Outcome::Returned => {}
        }
        // The first frame must not show the fleet as it was before.
        self.on_snapshot();
        self.ask_for(Redraw::Now);
        Ok(ControlFlow::Continue(()))
    }
}

/// The current snapshot counts as news, since it may be newer than the one that the app began with.
fn subscribe(jobs: &Jobs) -> watch::Receiver<Arc<Snapshot>> {
    let mut snapshots = jobs.session().view.snapshots();
    snapshots.mark_changed();
    snapshots
}
