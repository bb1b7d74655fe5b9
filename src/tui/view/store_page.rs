//! The page of the store under the cursor.

use super::{affinity, inspection, pod, site, stack, store, workload};
use crate::fleet::Pod;
use crate::rollout::health::Observed;
use crate::rollout::record::Record;
use crate::rollout::spec::Site;
use crate::tui::app::App;
use crate::tui::text::{StyledLine, heading};
use crate::tui::theme::{Colour, Theme};

pub fn lines(app: &App) -> Vec<StyledLine> {
    let theme = &app.theme;
    let mut lines = store::brief(app);
    let Some(site) = app.site() else {
        return lines;
    };
    lines.extend(site::nodes(app, &site));
    if let Some(status) = app.status() {
        if let Some(store) = app.store().filter(|_| status.record.is_stack()) {
            lines.extend(stack::steps(app, store));
            lines.extend(kept_log(app));
            lines.extend(stack::pods(app));
        } else {
            lines.extend(pods(app, &status.record, site.store()));
            lines.extend(kept_log(app));
        }
        lines.extend(inspection::lines(app));
        lines.extend(details(app, &status.record, &site));
        lines.extend(affinity::change(app));
    } else {
        if let Some(open) = &app.workload {
            lines.extend(workload::pods(app, &open.occupancy, site.store()));
        }
        lines.extend(inspection::lines(app));
    }
    lines.extend(heading(theme, "Labels"));
    lines.extend(
        site.labels()
            .iter()
            .map(|(key, value)| pair(theme, key, value)),
    );
    lines
}

/// The new pod comes first.
fn pods(app: &App, record: &Record, store: &str) -> Vec<StyledLine> {
    let observed = Observed::of(record, &app.snapshot.fleet, store);
    if observed.pods.is_empty() {
        return heading(&app.theme, "No pod").to_vec();
    }
    let is_old = |pod: &Pod| match (observed.current_set, &pod.meta.owner) {
        (Some(current), Some(owner)) => owner.uid != current.meta.uid,
        _ => false,
    };
    let mut pods = observed.pods.clone();
    pods.sort_by_key(|pod| is_old(pod));
    let mut lines = Vec::new();
    for pod in &pods {
        let which = match (is_old(pod), pods.len()) {
            (true, _) => "Old pod",
            (false, 1) => "Pod",
            (false, _) => "New pod",
        };
        let title = match observed.release_of(pod, record) {
            Some(number) => format!("{which}, of release {number}"),
            None => which.to_owned(),
        };
        lines.extend(heading(&app.theme, &title));
        lines.extend(pod::lines(app, pod));
    }
    lines
}

fn kept_log(app: &App) -> Vec<StyledLine> {
    let Some(store) = app.store().filter(|store| !store.log.is_empty()) else {
        return Vec::new();
    };
    let mut lines = heading(&app.theme, "Last lines of the pod that failed").to_vec();
    lines.extend(
        store
            .log
            .iter()
            .map(|line| app.theme.line(Colour::Text, line)),
    );
    lines
}

fn details(app: &App, record: &Record, site: &Site) -> Vec<StyledLine> {
    let theme = &app.theme;
    let details = record.release.spec.details(site);
    if details.is_empty() {
        return Vec::new();
    }
    let mut lines = heading(theme, "Store details").to_vec();
    for (key, value) in &details {
        lines.push(pair(theme, key, value.unwrap_or("(no value)")));
    }
    lines
}

fn pair(theme: &Theme, key: &str, value: &str) -> StyledLine {
    let key = theme.span(Colour::Soft, format!("{key}  "));
    vec![key, theme.span(Colour::Text, value)].into()
}
