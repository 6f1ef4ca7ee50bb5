//! The outputs: a few for the summary of a run, and all of them for `keelup output`.

mod map;
mod request;
mod summary;

pub use map::{OutputMap, OutputValue};
pub use request::OutputRequest;
pub(super) use request::{OutputSource, Reading};
pub(super) use summary::Resources;
pub use summary::TO_DELEGATE;
