//! The API server's time, learnt from the `Date` of its answers.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

/// `Date` has whole seconds and takes time to arrive, so a smaller difference than this is noise.
const NOISE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct Clock {
    ahead_millis: AtomicI64,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        let local = Timestamp::now();
        local
            .checked_add(SignedDuration::from_millis(
                self.ahead_millis.load(Ordering::Relaxed),
            ))
            .unwrap_or(local)
    }

    pub fn learn(&self, headers: &http::HeaderMap, round_trip: Duration) {
        if round_trip >= NOISE {
            return;
        }
        let Some(date) = date_of(headers) else {
            return;
        };
        // The server cut off the fraction of a second, which is half of one on average.
        let server_millis = date.as_millisecond() + 500;
        let error = Duration::from_millis(server_millis.abs_diff(self.now().as_millisecond()));
        if error > NOISE {
            let ahead = server_millis - Timestamp::now().as_millisecond();
            self.ahead_millis.store(ahead, Ordering::Relaxed);
        }
    }
}

fn date_of(headers: &http::HeaderMap) -> Option<Timestamp> {
    let date = headers.get(http::header::DATE)?;
    DateTimeParser::new().parse_timestamp(date.as_bytes()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_answer_sets_the_clock_and_a_slow_one_does_not() {
        let headers = [(
            http::header::DATE,
            "Sat, 01 Jan 2000 00:00:00 GMT".parse().unwrap(),
        )]
        .into_iter()
        .collect();
        let clock = Clock::default();
        let year = |clock: &Clock| clock.now().strftime("%Y").to_string();
        clock.learn(&headers, NOISE);
        assert_ne!(year(&clock), "2000");
        clock.learn(&headers, Duration::ZERO);
        assert_eq!(year(&clock), "2000");
    }
}
