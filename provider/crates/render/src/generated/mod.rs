//! Generated values from one revision to the next, for a Release and a Chart alike.
//!
//! Every draw of a render follows from the resource's seed, and so stays until the seed is rotated. There are three
//! exceptions, and each is made at the draw, so that all that a chart derives from it agrees:
//!
//! - A value that the objects had before the seed, or from a call that has since moved, is [`Kept`]. The [`Survey`] of
//!   a render says where to read it in the earlier objects.
//! - A certificate is renewed in the last third of its life.
//! - What only asks for a new Job or new pods is drawn anew at each revision.

pub(crate) mod anew;
mod certificate;
mod continuity;
mod contrast;
mod field;
mod kept;
pub mod opaque;
mod pem;
mod spot;
mod survey;
#[cfg(test)]
mod tests;

pub use certificate::warn_of_expiry;
pub use continuity::{Continuity, Revised};
pub(crate) use contrast::contrasts;
pub use kept::{Earlier, Kept};
pub(crate) use survey::Sample;
pub use survey::Survey;
