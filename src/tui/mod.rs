//! The console. No rule of a rollout lives here.
//!
//! [`app::App`] is all of its state: events and replies go in, commands come out, and it does no I/O. `view` draws
//! it into a buffer, `jobs` carries out its commands, and `terminal` owns the device.

mod app;
mod checkup;
mod fetch;
mod focus;
mod grid;
mod jobs;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;

use std::mem::discriminant;
use std::time::Duration;

use anyhow::Result;
use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep_until};

use self::app::{App, Command};
pub use self::checkup::examine as examine_terminal;
use self::fetch::Fetched;
pub use self::fetch::{Contexts, Destination};
pub use self::focus::Focus;
use self::jobs::{Jobs, Reply};
pub use self::terminal::check as check_terminal;
use self::terminal::{Pace, Stop, Terminal};
use self::theme::Colour;
use crate::config::Config;
use crate::fleet::text;
use crate::ops::Session;
use crate::rollout::release::Release;

/// How often the terminal is asked for its size, which is also how a hang-up without a signal is found.
const PULSE: Duration = Duration::from_millis(400);

/// Whether the screen has to be drawn again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    No,
    /// For news from the cluster, which can come faster than a link carries it.
    Paced,
    /// Somebody is waiting for it, or the view has gone stale or live.
    Now,
}

/// The demo's guidance.
#[derive(Clone, Copy)]
pub struct Tour {
    pub bad_image: &'static str,
    pub hardware_image: &'static str,
    pub hardware_stages: &'static str,
}

impl Tour {
    fn has(release: &Release, image: &str) -> bool {
        release
            .workload
            .template
            .images()
            .iter()
            .any(|(_, used)| *used == image)
    }

    /// The image to try after this release, and the stages that it needs.
    fn suggest(self, release: &Release) -> (&'static str, Option<&'static str>) {
        if Self::has(release, self.bad_image) {
            (self.hardware_image, Some(self.hardware_stages))
        } else {
            (self.bad_image, None)
        }
    }
}

/// With no atlas, as in the demo, there is no other context to go to.
pub async fn run(
    session: Session,
    config: Config,
    focus: Option<Focus>,
    tour: Option<Tour>,
    atlas: Option<Contexts>,
) -> Result<()> {
    let theme = terminal::detect(config.console);
    let (contexts, connect) = atlas.map(|atlas| (atlas.contexts, atlas.connect)).unzip();
    let mut jobs = Jobs::new(session.clone(), focus.is_none(), connect);
    let mut app = App::new(
        session.place().clone(),
        config,
        theme,
        session.snapshot(),
        focus,
        tour,
    );
    app.contexts = contexts.unwrap_or_default();
    drop(session);
    let ended = serve(&mut app, &mut jobs).await;
    jobs.finish().await;
    ended
}

/// Starts afresh, so that no mark, dialog, driver or late reply of one cluster can reach another.
fn move_to(session: Session, app: &mut App, jobs: &mut Jobs) {
    let contexts = std::mem::take(&mut app.contexts);
    *app = App::new(
        session.place().clone(),
        app.config.clone(),
        app.theme,
        session.snapshot(),
        None,
        None,
    );
    app.contexts = contexts;
    let next = Jobs::new(session, true, jobs.connect.take());
    tokio::spawn(std::mem::replace(jobs, next).finish());
}

async fn serve(app: &mut App, jobs: &mut Jobs) -> Result<()> {
    let listen = |kind: Signal| signal(SignalKind::from_raw(kind.as_raw()));
    let (mut stop, mut resume, mut resize) = (
        listen(Signal::TSTP)?,
        listen(Signal::CONT)?,
        listen(Signal::WINCH)?,
    );
    let mut fatal = [
        listen(Signal::TERM)?,
        listen(Signal::HUP)?,
        listen(Signal::INT)?,
        listen(Signal::QUIT)?,
    ];
    let mut ended =
        futures::future::select_all(fatal.iter_mut().map(|signal| Box::pin(signal.recv())));
    let (mut terminal, mut events) = Terminal::open(app.config.console.mouse)?;
    let (mut snapshots, mut pulse) = (jobs.session().snapshots(), interval(PULSE));
    pulse.set_missed_tick_behavior(MissedTickBehavior::Skip);
    snapshots.mark_changed();
    let (mut due, mut pace) = (Due::Now, Pace::new());
    loop {
        let Some(size) = terminal.size() else {
            return Ok(());
        };
        if app.clock.advance(jobs.session().now()) {
            due = due.max(Due::Paced);
        }
        if let Some(remark) = jobs.session().take_remarks().pop() {
            app.message = Some((Colour::Warn, text::plain(&remark.to_string()).into_owned()));
            due = due.max(Due::Paced);
        }
        if app.resize(size) {
            due = Due::Now;
        }
        let mut held = pace.held_until();
        // A busy log could otherwise take every frame, and leave a halt unseen.
        if due == Due::Paced && held.is_none() && snapshots.has_changed().unwrap_or(false) {
            app.observe(snapshots.borrow_and_update().clone());
        }
        // A frame waits for the last one to be written, so a slow terminal skips to the newest.
        if (due == Due::Now || (due == Due::Paced && held.is_none()))
            && terminal.is_ready()
            && events.is_empty()
        {
            terminal.entitle(app.title());
            let bytes = terminal.show(view::draw(app));
            if std::mem::replace(&mut due, Due::No) == Due::Paced {
                pace.spend(bytes);
                held = pace.held_until();
            }
        }
        let cause = tokio::select! {
            biased;
            _ = &mut ended => return Ok(()),
            _ = stop.recv() => {
                terminal.suspend(Stop::Process);
                Due::No
            }
            _ = resume.recv() => {
                terminal.resume()?;
                Due::Now
            }
            _ = resize.recv() => {
                terminal.forget();
                Due::Now
            }
            event = events.recv() => {
                let Some(event) = event else { return Ok(()) };
                app.handle(&event);
                Due::Now
            }
            Some(reply) = jobs.reply() => {
                let cause = if matches!(reply, Reply::Fetched(Fetched::Log(..))) { Due::Paced } else { Due::Now };
                let moved = matches!(reply, Reply::Widened(_) | Reply::Connected(..));
                match reply {
                    Reply::Widened(session) => jobs.widen(session),
                    Reply::Connected(ticket, session) if app.awaits(ticket) => move_to(session, app, jobs),
                    reply => app.receive(reply),
                }
                if moved {
                    snapshots = jobs.session().snapshots();
                    snapshots.mark_changed();
                }
                cause
            }
            Ok(()) = snapshots.changed(), if held.is_none() => {
                let was = discriminant(&app.snapshot.link);
                app.observe(snapshots.borrow_and_update().clone());
                if discriminant(&app.snapshot.link) == was { Due::Paced } else { Due::Now }
            }
            () = terminal.written() => Due::No,
            () = sleep_until(held.unwrap_or_else(Instant::now)), if held.is_some() => Due::No,
            _ = pulse.tick() => Due::No,
        };
        due = due.max(cause);
        for command in app.take_commands() {
            match command {
                Command::Quit => return Ok(()),
                Command::Suspend => terminal.suspend(Stop::Job),
                Command::Repaint => terminal.forget(),
                Command::Ring => terminal.ring(),
                Command::Copy(words) => terminal.copy(&words),
                Command::Run(job) => jobs.start(job),
            }
        }
    }
}
