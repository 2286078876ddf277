//! Turning the edits of an open dataset into patches of its files, or refusing them beforehand.

mod documents;
mod ids;
mod image_lists;
mod revision;
mod row_kinds;
mod rules;
mod sidecars;
mod store;

pub use {documents::*, ids::*, revision::*, rules::*, sidecars::*, store::*};
