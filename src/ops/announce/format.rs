//! How a line of history reads as a Kubernetes Event, and as the body of a post.

use serde_json::json;

use super::new_events::NewEvents;
use crate::config::notify::Format;
use crate::fleet::write::{Kind, Notice};
use crate::fleet::{Meta, text};
use crate::port::Place;
use crate::rollout::record::{Action, Event};
use crate::rollout::spec::names;

pub fn notice(added: &NewEvents, number: u64, event: &Event) -> Notice {
    let uid = added
        .over
        .as_ref()
        .map(|head| head.uid.clone())
        .unwrap_or_default();
    let head = Meta {
        name: names::head(&added.rollout),
        uid,
        ..Meta::default()
    };
    Notice {
        name: format!("{}.{}.{number}", head.name, added.record_id),
        about: (Kind::ConfigMap, head),
        at: event.at,
        reason: format!("{:?}", event.action),
        message: text::shorten(&text::plain(&format!("{event}, by {}", event.by)), 1000),
        warning: matches!(event.action, Action::Halt | Action::Repair),
    }
}

pub fn webhook_body(format: Format, place: &Place, rollout: &str, event: &Event) -> String {
    let Place {
        context, namespace, ..
    } = place;
    let body = match format {
        Format::Json => json!({
            "format": 1, "context": context, "namespace": namespace, "rollout": rollout, "release": event.release,
            "at": event.at, "by": event.by, "action": event.action, "text": event.text, "reason": event.reason,
        }),
        Format::Slack => {
            let line = format!("{context} {namespace}/{rollout}: {event}, by {}", event.by);
            let escaped = text::plain(&line)
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            json!({"text": escaped, "mrkdwn": false})
        }
    };
    body.to_string()
}
