//! `--log-file`: a record of what rollwave saw and wrote, which never reaches the screen.

use std::fmt;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::Result;
use tracing::field::Field;
use tracing::{Level, Subscriber};
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::layer::SubscriberExt;

use super::exit::usage;
use crate::fleet::text;

const OWNER_ONLY: u32 = 0o600;

pub fn start(path: &Path) -> Result<()> {
    let opened = File::options()
        .create(true)
        .append(true)
        .mode(OWNER_ONLY)
        .open(path);
    let file = opened.map_err(|error| {
        usage(format!(
            "cannot open the log file {}: {error}",
            path.display()
        ))
    })?;
    Ok(tracing::subscriber::set_global_default(subscriber(file))?)
}

fn subscriber(file: File) -> impl Subscriber + Send + Sync {
    // The HTTP libraries log too, and their lines hold URLs, which may be secrets.
    let own_lines = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    tracing_subscriber::fmt()
        .with_writer(file)
        .with_target(false)
        .fmt_fields(debug_fn(write_field).delimited(" "))
        // A full disk must not print over the console.
        .log_internal_errors(false)
        .finish()
        .with(own_lines)
}

/// Spells out control characters, so that text from the cluster can neither forge a line nor drive a terminal.
fn write_field(line: &mut Writer<'_>, field: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    if field.name() != "message" {
        write!(line, "{field}=")?;
    }
    line.write_str(&text::plain(&format!("{value:?}")))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use jiff::Timestamp;

    use super::*;
    use crate::config::Config;
    use crate::demo;
    use crate::ops::commit::commit;
    use crate::ops::{Driver, Proposal, Session, Subject};
    use crate::rollout::engine::State;
    use crate::rollout::intent::{Intent, Target};
    use crate::rollout::spec::Stage;
    use crate::sim::Sim;

    #[tokio::test(start_paused = true)]
    async fn the_log_tells_of_a_promotion_and_holds_no_secret_and_no_escape_code() {
        let folder = tempfile::tempdir().unwrap();
        let config = folder.path().join("config.toml");
        std::fs::write(&config, "[notify]\nurl = 'http://127.0.0.1:9/s3cret'\n").unwrap();
        let config = Config::load(Some(&config)).unwrap();
        let path = folder.path().join("rollwave.log");
        // With a single subscriber, tracing would ask another test's thread whether a line is wanted.
        let _other = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
        let _logging = tracing::subscriber::set_default(subscriber(File::create(&path).unwrap()));

        let sim = Sim::start(
            demo::Scene::of_one_workload(3)
                .build(Timestamp::UNIX_EPOCH)
                .unwrap(),
            false,
        );
        let session = Session::with_config(Arc::clone(&sim), &Subject::All, &config);
        let snapshot = session.view.ready().await.unwrap();
        let promote = Intent::Promote {
            target: Target::Stage(Stage(1)),
            force: false,
        };
        let proposal = Proposal::new(&snapshot, demo::ROLLOUT, promote, None).unwrap();
        commit(&session, &proposal, false).await.unwrap();
        let driver = Driver::spawn(&session, demo::ROLLOUT);
        session
            .view
            .until(|later| {
                later
                    .rollout(demo::ROLLOUT)
                    .unwrap()
                    .status
                    .count(State::Updated)
                    > 0
            })
            .await;
        driver.stop().await;
        session.announcer.flush().await;
        session.remarks.add("pos", "no\x1b[2J\nforged");
        tracing::info!(target: "kube_client", url = "http://127.0.0.1:9/s3cret");

        let log = std::fs::read_to_string(path).unwrap();
        for line in [
            "the view is live",
            "committed: ",
            r#"the Lease is held lease="rollwave.pos" holder="you@"#,
            r#"this process drives duty="pos""#,
            r#"write succeeded action="update" kind=Deployment"#,
            r#"not delivered: the simulated fleet posts nothing subject="the webhook""#,
            r"no\u{1b}[2J\nforged",
        ] {
            assert!(log.contains(line), "{line} is not in:\n{log}");
        }
        assert!(!log.contains("s3cret") && !log.contains('\x1b'), "{log}");
    }
}
