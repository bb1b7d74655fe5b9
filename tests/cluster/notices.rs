//! Who hears of what was done: Events and webhooks.

use std::sync::Mutex;

use harness::support::{App, NAMESPACE, STOPPED};
use harness::{Cluster, User, Verdict, Webhook, wait_for};
use serde_json::{Value, json};

#[test]
#[ignore = "needs a control plane"]
fn each_intent_halt_and_repair_is_an_event_and_a_post_and_the_url_stays_secret() {
    let cluster = Cluster::start(2);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 1,all --wave 1=store-0001 --strategy kill-first",
    );
    let (plain, slack, stalled) = (Webhook::start(), Webhook::start(), Webhook::stalled());
    let gone = Webhook::start().url();
    for (file, url, format) in [
        ("plain", plain.url(), "json"),
        ("slack", slack.url(), "slack"),
        ("stalled", stalled.url(), "json"),
        ("gone", gone, "json"),
    ] {
        app.write(
            file,
            &format!("[notify]\nurl = \"{url}\"\nformat = \"{format}\"\n"),
        );
    }

    let second = app.as_user(User::SecondAdmin);
    let mut printed = second.ok("start --image pos:2-crash --config plain").text();
    printed += &second
        .exits(STOPPED, "promote --to all --config plain")
        .text();
    printed += &second.ok("rollback --config plain").text();
    let history = app.ok("history -o json").json();
    let events: Vec<_> = history["events"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["release"] == 2)
        .collect();
    let recorded = cluster.list("events", NAMESPACE, "");
    let (posts, quotes) = (plain.posts(), |text: &Value, event: &Value| {
        text.as_str()
            .is_some_and(|text| text.contains(event["text"].as_str().unwrap()))
    });
    assert_eq!(posts.len(), events.len(), "{posts:#?}");
    for event in &events {
        assert!(
            posts
                .iter()
                .any(|post| post["action"] == event["action"] && post["by"] == event["by"]),
            "{event}"
        );
        assert!(
            recorded
                .iter()
                .any(|recorded| quotes(&recorded["message"], event)),
            "no Event for {event}"
        );
    }
    for (action, by) in [
        ("start", "second-admin"),
        ("halt", "rollwave"),
        ("repair", "rollwave"),
    ] {
        assert!(
            events
                .iter()
                .any(|event| event["action"] == action && event["by"] == by),
            "{action}: {events:#?}"
        );
    }

    printed += &app.ok("start --image pos:3 --config gone").text();
    printed += &app
        .call("pause --config slack")
        .flag("--reason", "<!channel> & co")
        .ok()
        .text();
    let text = slack.posts()[0]["text"].to_string();
    assert!(text.contains("&lt;!channel&gt; &amp; co"), "{text}");
    app.ok("resume");

    let driver = app.bare("run --config stalled").spawn();
    driver.wait_for_text("driving", 1);
    app.ok("promote --to all --no-wait");
    app.wait_for_tags("3 3");
    wait_for("a post that gets no answer", || !stalled.posts().is_empty());
    printed += &driver.so_far().text();
    printed += &json!([
        cluster.list("configmaps", NAMESPACE, ""),
        cluster.list("events", NAMESPACE, "")
    ])
    .to_string();
    printed += &(app.ok("history -o json").text() + &app.ok("status -o json").text());
    assert!(!printed.contains(Webhook::SECRET));
}

#[test]
#[ignore = "needs a control plane"]
fn an_event_whose_write_landed_is_announced_once_whatever_became_of_the_reply() {
    let cluster = Cluster::start(1);
    let app = App::installed(&cluster, "pos", "--stages all");
    let hook = Webhook::start();
    app.write("hook", &format!("[notify]\nurl = \"{}\"\n", hook.url()));
    let announced = |action: &str| {
        let posts = hook
            .posts()
            .iter()
            .filter(|post| post["action"] == action)
            .count();
        let events = cluster.list("events", NAMESPACE, "");
        let is_it = |event: &&Value| {
            event["reason"]
                .as_str()
                .unwrap()
                .eq_ignore_ascii_case(action)
        };
        (posts, events.iter().filter(is_it).count())
    };
    // The first write of the head that holds one more event of this action meets `fault`.
    let through_fault = |action: &str, fault: Verdict| {
        let (mark, known) = (
            format!(r#"\"action\":\"{action}\""#),
            app.events(action).len(),
        );
        let fault = Mutex::new(Some(fault));
        let url = cluster.gateway(move |request| {
            let has_news = request.method == "PUT" && request.body.matches(&mark).count() > known;
            if has_news {
                fault.lock().unwrap().take().unwrap_or(Verdict::Pass)
            } else {
                Verdict::Pass
            }
        });
        app.through(&cluster.custom_kubeconfig(json!({"server": url}), &json!({})))
    };

    // The last write does not land, so it is the next one that must be announced.
    let faults = [
        Verdict::LoseReply,
        Verdict::PassAndRefuse(504),
        Verdict::PassAndRefuse(500),
        Verdict::Refuse(500),
    ];
    for (halts, fault) in (1..).zip(faults) {
        app.ok(&format!("start --image pos:{halts}-crash"));
        through_fault("halt", fault).exits(STOPPED, "promote --to all --config hook");
        assert_eq!(announced("halt"), (halts, halts));
        app.ok("rollback");
    }

    app.ok("start --image pos:2");
    through_fault("pause", Verdict::PassAndRefuse(500)).ok("pause --config hook");
    assert_eq!(announced("pause"), (1, 1));
}
