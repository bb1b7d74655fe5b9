//! Keeps frames that nobody asked for within what a poor link carries.
//!
//! sshd takes output as fast as it comes and queues it, so a write that returns says nothing about the link.

use std::time::Duration;

use tokio::time::Instant;

/// Half of 256 kbit/s, which leaves the rest for answers to keys.
const BYTES_PER_SECOND: u32 = 16_000;
/// Small frames are not held back until they add up to this much of the link's time.
const BURST: Duration = Duration::from_millis(100);
/// What any frame counts as, so that drawing news leaves the processor free for keys.
const LEAST_BYTES: usize = 800;

pub struct Throttle {
    /// When the link will have carried all that was sent.
    clear: Instant,
}

impl Throttle {
    pub fn new() -> Self {
        Self {
            clear: Instant::now(),
        }
    }

    pub fn spend(&mut self, bytes: usize) {
        let bytes = u32::try_from(bytes.max(LEAST_BYTES)).unwrap_or(u32::MAX);
        let time_on_the_link = Duration::from_secs(1) * bytes / BYTES_PER_SECOND;
        self.clear = self.clear.max(Instant::now()) + time_on_the_link;
    }

    /// When the next frame may go, unless it may go now.
    pub fn held_until(&self) -> Option<Instant> {
        self.clear
            .checked_sub(BURST)
            .filter(|until| *until > Instant::now())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_small_change_goes_at_once_and_a_flood_gets_half_of_a_poor_link() {
        let mut throttle = Throttle::new();
        let mut sent = 0;
        throttle.spend(200);
        assert_eq!(throttle.held_until(), None);
        for _ in 0..1000 {
            if throttle.held_until().is_none() {
                throttle.spend(4000);
                sent += 4000;
            }
            tokio::time::advance(Duration::from_millis(10)).await;
        }
        assert_eq!(sent, 164_000);
    }

    #[tokio::test(start_paused = true)]
    async fn quiet_time_is_not_saved_up() {
        let mut throttle = Throttle::new();
        tokio::time::advance(Duration::from_secs(60)).await;
        throttle.spend(16_000);
        assert_eq!(
            throttle.held_until(),
            Some(Instant::now() + Duration::from_millis(900))
        );
    }
}
