//! The edits that a user can make.
