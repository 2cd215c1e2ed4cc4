//! The bounds on what is read, and on the memory that it takes.
//!
//! [`read`] bounds each file and stream. The [`budget`] bounds the sum of all that one render makes of them, which
//! [`footprint`] estimates.

pub mod budget;
pub mod footprint;
pub mod read;
pub mod read_async;
