//! Where the store under the cursor is: its node, or its nodes.

use crate::fleet::Node;
use crate::fleet::text::count;
use crate::rollout::spec::Site;
use crate::tui::app::App;
use crate::tui::text::{StyledLine, field, heading};
use crate::tui::theme::Colour;

pub fn readiness(node: &Node) -> (Colour, String) {
    let cordon = if node.cordoned { ", cordoned" } else { "" };
    if node.ready {
        (Colour::Text, format!("ready{cordon}"))
    } else {
        (Colour::Warn, format!("offline{cordon}"))
    }
}

pub fn brief(app: &App, site: &Site) -> Vec<StyledLine> {
    if let Some(node) = site.lone_node() {
        let (colour, words) = readiness(node);
        return vec![field(&app.theme, "node", colour, words)];
    }
    let (ready, all) = (site.ready_nodes().count(), site.nodes().count());
    let colour = if ready == all {
        Colour::Text
    } else {
        Colour::Warn
    };
    let mut lines = Vec::new();
    if !site.is_unseen() {
        lines.push(field(
            &app.theme,
            "nodes",
            colour,
            format!("{ready} of {all} ready"),
        ));
    }
    if let Some(news) = app.store().and_then(|store| store.cluster.as_ref()) {
        let words = news.seen.map_or("never".to_owned(), |seen| {
            format!("{} ago", app.clock.age(seen))
        });
        lines.push(field(&app.theme, "seen", Colour::Text, words));
    }
    lines
}

/// For the store's page.
pub fn nodes(app: &App, site: &Site) -> Vec<StyledLine> {
    let theme = &app.theme;
    let taints = |node: &Node| -> Vec<StyledLine> {
        let line = |taint| field(theme, "taint", Colour::Warn, format!("{taint}"));
        node.taints.iter().map(line).collect()
    };
    if let Some(node) = site.lone_node() {
        return taints(node);
    }
    let pods = app.pods();
    let mut lines = Vec::new();
    if let Some(look) = site.look() {
        lines.push(field(
            theme,
            "cluster",
            Colour::Text,
            format!("{}, uid {}", look.version, look.id.uid),
        ));
    }
    if !site.is_unseen() {
        lines.extend(heading(theme, "Nodes"));
    }
    for node in site.nodes() {
        let (colour, words) = readiness(node);
        let here = pods
            .iter()
            .filter(|pod| pod.is_live() && pod.is_on(&node.name));
        lines.push(StyledLine::from(vec![
            theme.span(Colour::Text, format!("{}  ", node.name)),
            theme.span(colour, format!("{words}, {}", count(here.count(), "pod"))),
        ]));
        lines.extend(taints(node));
    }
    lines
}
