//! The console on the simulator, with no terminal and on a clock that stands still.

mod between_releases;
mod causes;
mod changes;
mod closer;
mod columns;
mod device;
mod force;
mod form;
mod glance;
mod keys;
mod on_call;
mod screens;
mod stacks;

use std::sync::{Arc, LazyLock};

use crossterm::event::{Event, KeyCode};
use jiff::Timestamp;
use ratatui::layout::Size;

use super::app::{App, Command, GridView, Mode};
use super::host::Host;
use super::jobs::{Job, Jobs, Reply};
use super::theme::{self, Depth, Theme};
use super::view;
use crate::config::Config;
use crate::demo;
use crate::input::Source;
use crate::ops::commit::commit;
use crate::ops::{Link, Proposal, Session, Snapshot, Subject};
use crate::port::PortError;
use crate::rollout::intent::{Intent, Start, Target};
use crate::rollout::spec::{PolicyPatch, SettingsPatch, Stage, StoreId};
use crate::sim::{Sim, World};

const NOON: Timestamp = Timestamp::constant(1_780_315_200, 0);

/// 1000 stores at stage 3, of which one is failing.
static FLEET: LazyLock<World> = LazyLock::new(|| {
    let mut world = planned(1000);
    let record = demo::record(&world).unwrap().unwrap();
    world.set_crashing(
        &record
            .stores
            .iter()
            .rfind(|entry| entry.wave == Stage(3))
            .unwrap()
            .name,
        "1.5.0",
        true,
    );
    promote(&mut world, Stage(3));
    demo::drive(&mut world).unwrap();
    world
});

/// 200 stores, halted at stage 1 of release 3, which crashes on one kind of hardware.
static HALTED: LazyLock<World> = LazyLock::new(|| {
    let mut world = planned(200);
    let start = Start {
        images: vec![demo::HARDWARE_IMAGE.to_owned()],
        settings: SettingsPatch {
            stages: demo::HARDWARE_STAGES.parse().ok(),
            ..SettingsPatch::default()
        },
        ..Start::default()
    };
    replace_the_release(&mut world, start);
    promote(&mut world, Stage(1));
    demo::drive(&mut world).unwrap();
    world
});

fn config(text: &str) -> Config {
    Config::parse(&Source::decode("config.toml", text.as_bytes()).unwrap()).unwrap()
}

fn planned(stores: usize) -> World {
    demo::Scene::of_one_workload(stores).build(NOON).unwrap()
}

/// A rollout whose current release was started with these amendments to its policy.
fn started_with(policy: PolicyPatch) -> World {
    let mut world = planned(20);
    let start = Start {
        images: vec!["pos:2".to_owned()],
        settings: SettingsPatch {
            policy,
            ..SettingsPatch::default()
        },
        ..Start::default()
    };
    replace_the_release(&mut world, start);
    world
}

fn replace_the_release(world: &mut World, start: Start) {
    let start = Start {
        namespace: world.namespace.clone(),
        replace: true,
        ..start
    };
    demo::request(world, Intent::Start(Box::new(start))).unwrap();
}

fn promote(world: &mut World, stage: Stage) {
    demo::request(
        world,
        Intent::Promote {
            target: Target::Stage(stage),
            force: false,
        },
    )
    .unwrap();
}

fn names(names: &[&str]) -> Vec<StoreId> {
    names.iter().map(|name| StoreId::from(*name)).collect()
}

struct Rig {
    app: App,
    session: Session,
    jobs: Jobs,
    /// What the console asked for that would change the cluster or end it. None of it is carried out.
    asked: Vec<Command>,
}

impl Rig {
    async fn new(world: World) -> Self {
        let sim = Sim::start(world, false);
        let ports = crate::sim::with_clusters(&sim, Arc::clone(&sim).into());
        let session = Session::open(ports, &Subject::All);
        let (snapshot, theme) = (
            session.view.ready().await.unwrap(),
            Theme {
                depth: Depth::True,
                background: theme::DARK,
                unicode: true,
            },
        );
        let host = Host {
            contexts: Vec::new(),
            connect: Arc::new(|_| anyhow::bail!("there is no other context")),
            advise: Arc::new(|_, _, _| "rollwave console pos".to_owned()),
            kubeconfig: None,
            impersonation: Default::default(),
        };
        let mut app = App::new(
            session.place().clone(),
            Config::default(),
            host.clone(),
            theme,
            snapshot,
            None,
            None,
        );
        app.resize(Size::new(80, 24));
        Self {
            app,
            jobs: Jobs::new(session.clone(), true, host.connect),
            session,
            asked: Vec::new(),
        }
    }

    /// Types as a person would, who sees the answer to each key before the next.
    async fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.send(&event(key));
            while matches!(self.app.mode, Mode::Proposing(..))
                || matches!(self.app.grid_view, GridView::Affinity(None))
            {
                self.app.receive(self.jobs.reply().await.unwrap());
            }
            view::draw(&self.app);
        }
        self
    }

    async fn until_it_shows(&mut self, words: &str) {
        while !self.screen().contains(words) {
            let reply =
                tokio::time::timeout(std::time::Duration::from_secs(60), self.jobs.reply()).await;
            let Ok(Some(reply)) = reply else {
                return self.shows(words);
            };
            self.app.receive(reply);
        }
    }

    fn send(&mut self, event: &Event) {
        self.app.handle(event);
        for command in self.app.take_commands() {
            match command {
                Command::Run(
                    job @ (Job::Propose { .. }
                    | Job::Preview(_)
                    | Job::Inspect(..)
                    | Job::Follow(_)
                    | Job::Log(_)
                    | Job::Yaml(_)
                    | Job::Handover(..)
                    | Job::Browse),
                ) => self.jobs.start(job),
                other => self.asked.push(other),
            }
        }
    }

    fn screen(&self) -> String {
        let buffer = view::draw(&self.app);
        let rows = buffer.content.chunks(buffer.area.width.into());
        let row = |cells: &[ratatui::buffer::Cell]| {
            cells.iter().map(|cell| cell.symbol()).collect::<String>()
        };
        rows.map(|cells| row(cells).trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    #[track_caller]
    fn shows(&self, words: &str) {
        assert!(
            self.screen().contains(words),
            "no {words:?} in\n{}",
            self.screen()
        );
    }

    fn cursor(&self) -> &str {
        &self.app.board.current().unwrap().name
    }

    fn committed(&self) -> Vec<&Proposal> {
        let commits = self.asked.iter();
        commits
            .filter_map(|asked| {
                if let Command::Run(Job::Commit(it)) = asked {
                    Some(&**it)
                } else {
                    None
                }
            })
            .collect()
    }

    /// Carries out the last change that was confirmed, and shows its result.
    async fn save(&mut self) -> &mut Self {
        let proposal = Box::new((*self.committed().last().unwrap()).clone());
        let committed = commit(&self.session, &proposal, true).await;
        assert!(committed.is_ok(), "{committed:?}");
        self.app.observe(self.session.view.snapshot());
        self.app.receive(Reply::Committed(proposal, committed));
        self
    }

    #[track_caller]
    fn lacks(&self, words: &str) {
        let screen = self.screen();
        assert!(!screen.contains(words), "{words:?} is in\n{screen}");
    }

    fn lose_the_link(&mut self) {
        let since = self.app.snapshot.at - jiff::SignedDuration::from_secs(42);
        let link = Link::Stale {
            since,
            cause: PortError::Unreachable("the API server does not answer".to_owned()),
        };
        self.app.observe(Arc::new(Snapshot {
            link,
            ..Snapshot::clone(&self.app.snapshot)
        }));
    }
}

fn event(key: char) -> Event {
    let code = match key {
        '\n' => KeyCode::Enter,
        '\t' => KeyCode::Tab,
        '\x1b' => KeyCode::Esc,
        key => KeyCode::Char(key),
    };
    Event::Key(code.into())
}
