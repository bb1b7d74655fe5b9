//! Shows how a wait stands: as a bar on a terminal, and as a line now and then in a log.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tokio::time::Instant;

use super::out;
use crate::fleet::text;
use crate::ops::wait::Reporter;
use crate::rollout::spec::Stage;
use crate::rollout::status::Headway;

const LOG_CHANGES_EVERY: Duration = Duration::from_secs(5);
/// A log that stays silent looks like a command that hangs.
const LOG_AT_LEAST_EVERY: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: ProgressBar,
    log: Log,
}

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("[{bar:24}] {pos}/{len} {prefix}, {elapsed}\n{msg}");
        let style = style
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        Self {
            bar: ProgressBar::new(0).with_style(style),
            log: Log::new(),
        }
    }
}

impl Reporter for Progress {
    fn show(&mut self, stage: Stage, headway: Headway, waiting_for: &str) {
        let all = headway.stores;
        let done = all - headway.busy;
        let counts = format!("stage {stage}, {} failing", headway.failing);
        let waiting = format!("waiting for {}", text::plain(waiting_for));
        if self.bar.is_hidden() {
            let line = format!("{done}/{all} {counts}, {waiting}");
            if self.log.is_due(&line) {
                out::aside(line);
            }
            return;
        }
        self.bar.set_length(all as u64);
        self.bar.set_position(done as u64);
        self.bar.set_prefix(counts);
        self.bar.set_message(waiting);
    }

    fn print(&self, line: &str) {
        self.bar.suspend(|| out::aside(line));
    }

    fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

struct Log {
    last_line: String,
    written: Instant,
}

impl Log {
    fn new() -> Self {
        Self {
            last_line: String::new(),
            written: Instant::now(),
        }
    }

    /// Whether `line` is to be written now, which it then counts as.
    fn is_due(&mut self, line: &str) -> bool {
        let pause = if line == self.last_line {
            LOG_AT_LEAST_EVERY
        } else {
            LOG_CHANGES_EVERY
        };
        if self.written.elapsed() < pause {
            return false;
        }
        *self = Self {
            last_line: line.to_owned(),
            written: Instant::now(),
        };
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_log_gets_a_change_soon_and_the_same_line_again_now_and_then() {
        let mut log = Log::new();
        let mut written = Vec::new();
        for second in 0..=70 {
            if log.is_due(if second < 38 { "first" } else { "second" }) {
                written.push(second);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        assert_eq!(written, [5, 35, 40, 70]);
    }
}
