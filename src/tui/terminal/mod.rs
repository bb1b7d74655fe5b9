//! The terminal: what it can show, the bytes that it is sent, and the signals that concern it.

mod codes;
mod detect;
mod device;
mod keyboard;
mod loan;
mod paint;
mod signals;
mod throttle;

pub use self::detect::detect;
pub use self::device::{Stop, Terminal, check};
pub use self::keyboard::Keyboard;
pub use self::loan::{Loan, Outcome};
pub use self::signals::{Signal, Signals};
pub use self::throttle::Throttle;
