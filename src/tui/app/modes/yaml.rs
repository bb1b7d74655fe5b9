//! A store's objects as YAML, one at a time.

use crate::port::PortError;
use crate::port::inspect::About;
use crate::tui::app::scroll::Scroll;

pub struct Yaml {
    /// The one that is shown comes first.
    pub objects: Vec<About>,
    /// `None` until the answer has come. The answer is `None` for an object that is gone.
    pub found: Option<Result<Option<String>, PortError>>,
    pub scroll: Scroll,
}
