//! The store under the cursor: in two lines, in the side panel, and on a page of its own.

use super::cells::CellKind;
use super::text::{self, StyledLine, field, heading};
use super::{affinity, inspection, workload};
use crate::fleet::pod::ContainerState;
use crate::fleet::text::count;
use crate::fleet::{Node, Pod};
use crate::rollout::{Record, Site, State, Store};
use crate::tui::app::{App, GridView};
use crate::tui::theme::Colour;

/// The image that tells a release from its neighbours.
pub fn image(record: &Record, number: u32) -> String {
    let other = if number == record.release.number {
        record.predecessor()
    } else {
        Some(&record.release)
    };
    record.find_release(number).map_or_else(
        || format!("release {number}"),
        |release| release.image_against(other),
    )
}

fn release(record: &Record, number: Option<u32>) -> String {
    number.map_or_else(
        || "nothing".to_owned(),
        |number| format!("release {number}, {}", image(record, number)),
    )
}

fn node(app: &App) -> Option<&Node> {
    app.snapshot.fleet.nodes.get(&app.board.current()?.name)
}

/// Its name, zone and wave.
pub fn title(app: &App) -> StyledLine {
    let (theme, Some(item)) = (&app.theme, app.board.current()) else {
        return StyledLine::default();
    };
    let wave = app.survey().zip(app.store()).map(|(survey, store)| {
        theme.span(
            Colour::wave(store.wave, survey.record.waves),
            format!("wave {}", store.wave),
        )
    });
    let parts = [
        theme.bold(Colour::Text, &item.name),
        theme.span(Colour::Zone(item.zone), &app.board.zones[item.zone]),
    ];
    text::joined(parts.into_iter().chain(wave).map(StyledLine::from), "  ")
}

/// Such as `failing 2m: CrashLoopBackOff, exit 1, 3 restarts`.
pub fn condition(app: &App, store: &Store, pods: &[&Pod]) -> (Colour, String) {
    let age = store
        .since
        .map(|since| format!(" {}", app.clock.age(since)))
        .unwrap_or_default();
    let remarks = store.remarks();
    let mut words = format!(
        "{}{age}{}{remarks}",
        store.state,
        if remarks.is_empty() { "" } else { ": " }
    );
    if let Some((_, container)) = pods
        .iter()
        .find_map(|pod| pod.fault())
        .filter(|_| store.state == State::Failing)
    {
        words.extend(
            container
                .last_exit
                .map(|exit| format!(", exit {}", exit.code)),
        );
        words.extend(
            (container.restarts > 0)
                .then(|| format!(", {}", count(container.restarts as usize, "restart"))),
        );
    }
    (
        app.survey().map_or(Colour::Text, |survey| {
            CellKind::of_store(survey, store).look().2
        }),
        words,
    )
}

fn serving(record: &Record, store: &Store) -> (Colour, String) {
    match store.running.map(|number| image(record, number)) {
        _ if store.state == State::Gone => (Colour::Soft, String::new()),
        _ if !store.online => (
            Colour::Soft,
            "its node is out of reach; it catches up on return".to_owned(),
        ),
        Some(image) if store.running == store.target => {
            (Colour::Soft, format!("{image} is serving here"))
        }
        Some(image) => (Colour::Soft, format!("{image} is still serving here")),
        None if store.is_down() => (Colour::Bad, "no pod is serving here".to_owned()),
        None => (Colour::Soft, "no pod is serving here yet".to_owned()),
    }
}

pub fn summary(app: &App) -> Vec<StyledLine> {
    let theme = &app.theme;
    let [first, second] = match (app.survey().zip(app.store()), &app.grid_view) {
        (_, GridView::Affinity(Some(preview))) => affinity::summary(app, preview),
        (None, _) => {
            let pods = app
                .workload
                .as_ref()
                .zip(node(app))
                .map(|(shown, node)| workload::summary(&shown.occupancy, &node.name));
            [node(app).map(readiness), pods]
                .map(|line| line.unwrap_or((Colour::Soft, String::new())))
        }
        (Some((survey, store)), _) => {
            // Finding a store's pods indexes the whole fleet, and only a failure has more to tell.
            let pods = || Site::of(&survey.record, &app.snapshot.fleet, &store.name).pods;
            let pods = if store.state == State::Failing {
                pods()
            } else {
                Vec::new()
            };
            [condition(app, store, &pods), serving(&survey.record, store)]
        }
    };
    let [first, second] =
        [first, second].map(|(colour, words)| StyledLine::from(theme.span(colour, words)));
    vec![text::joined([title(app), first], "  "), second]
}

fn readiness(node: &Node) -> (Colour, String) {
    let cordon = if node.cordoned { ", cordoned" } else { "" };
    if node.ready {
        (Colour::Text, format!("ready{cordon}"))
    } else {
        (Colour::Warn, format!("offline{cordon}"))
    }
}

pub fn brief(app: &App) -> Vec<StyledLine> {
    let (theme, mut lines) = (&app.theme, vec![title(app)]);
    if let Some((survey, store)) = app.survey().zip(app.store()) {
        let (record, site) = (
            &survey.record,
            Site::of(&survey.record, &app.snapshot.fleet, &store.name),
        );
        let (colour, words) = condition(app, store, &site.pods);
        lines.push(field(theme, "state", colour, words));
        for (label, number) in [
            ("running", store.running),
            ("target", store.target),
            ("baseline", store.baseline),
        ] {
            lines.push(field(theme, label, Colour::Text, release(record, number)));
        }
    }
    if let Some(node) = node(app) {
        let (colour, words) = readiness(node);
        lines.push(field(theme, "node", colour, words));
    }
    lines
}

pub fn page(app: &App) -> Vec<StyledLine> {
    let (theme, mut lines) = (&app.theme, brief(app));
    let Some(node) = node(app) else { return lines };
    lines.extend(
        node.taints
            .iter()
            .map(|taint| field(theme, "taint", Colour::Warn, taint.to_string())),
    );
    let pair = |key: &str, value: &str| {
        StyledLine::from(vec![
            theme.span(Colour::Soft, format!("{key}  ")),
            theme.span(Colour::Text, value),
        ])
    };
    if let Some(record) = app.survey().map(|survey| &survey.record) {
        let site = Site::of(record, &app.snapshot.fleet, &node.name);
        let is_old = |pod: &Pod| {
            site.current.is_some_and(|set| {
                pod.meta
                    .owner
                    .as_ref()
                    .is_some_and(|owner| owner.uid != set.meta.uid)
            })
        };
        let mut pods = site.pods.clone();
        pods.sort_by_key(|pod| is_old(pod));
        lines.extend(
            heading(theme, "No pod")
                .into_iter()
                .filter(|_| pods.is_empty()),
        );
        for pod in &pods {
            let which = match (is_old(pod), pods.len()) {
                (true, _) => "Old pod",
                (false, 1) => "Pod",
                (false, _) => "New pod",
            };
            let of = site
                .release_of(pod, record)
                .map(|number| format!(", of release {number}"))
                .unwrap_or_default();
            lines.extend(
                heading(theme, &format!("{which}{of}"))
                    .into_iter()
                    .chain(describe_pod(app, pod)),
            );
        }
        let log = app.store().map_or(&[][..], |store| &store.log);
        lines.extend(
            heading(theme, "Last lines of the pod that failed")
                .into_iter()
                .filter(|_| !log.is_empty()),
        );
        lines.extend(log.iter().map(|line| theme.span(Colour::Text, line).into()));
        lines.extend(inspection::lines(app));
        let details = record.release.details(node);
        lines.extend(
            heading(theme, "Store details")
                .into_iter()
                .filter(|_| !details.is_empty()),
        );
        lines.extend(
            details
                .iter()
                .map(|(key, value)| pair(key, value.unwrap_or("(no value)"))),
        );
        lines.extend(affinity::change(app));
    }
    lines.extend(
        app.workload
            .iter()
            .flat_map(|shown| workload::pods(app, &shown.occupancy, &node.name)),
    );
    if app.survey().is_none() {
        lines.extend(inspection::lines(app));
    }
    lines.extend(heading(theme, "Labels"));
    lines.extend(node.labels.iter().map(|(key, value)| pair(key, value)));
    lines
}

pub fn describe_pod(app: &App, pod: &Pod) -> Vec<StyledLine> {
    let theme = &app.theme;
    let (colour, state) = match pod.fault() {
        _ if let Some(cause) = &pod.end_cause => (Colour::Bad, cause.reason.as_str()),
        _ if !pod.is_live() => (Colour::Soft, if pod.ended { "ended" } else { "stopping" }),
        Some((fault, _)) => (Colour::Bad, fault),
        None if pod.ready => (Colour::Good, "ready"),
        None => (Colour::Warn, pod.holdup()),
    };
    let age = theme.span(
        Colour::Soft,
        format!("  {} old", app.clock.age(pod.meta.created)),
    );
    let mut lines = vec![
        vec![
            theme.span(Colour::Text, format!("{}  ", pod.meta.name)),
            theme.span(colour, state),
            age,
        ]
        .into(),
    ];
    lines.extend(pod.containers.iter().map(|container| {
        let exit = container
            .last_exit
            .map(|exit| format!(", last exit {}", exit.code))
            .unwrap_or_default();
        let state = match &container.state {
            ContainerState::Unknown => String::new(),
            ContainerState::Waiting(cause) => format!(", {}", cause.reason),
            ContainerState::Running => ", running".to_owned(),
            ContainerState::Exited(exit) => format!(", exited with {}", exit.code),
        };
        let restarts = count(container.restarts as usize, "restart");
        field(
            theme,
            &format!("  {}", container.name),
            Colour::Soft,
            format!("{}{state}, {restarts}{exit}", container.image),
        )
    }));
    lines
}
