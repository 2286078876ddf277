//! Label files: opening, saving, exporting, and what happens when things go wrong.

mod common;
mod crashes;
#[cfg(feature = "gui")]
mod dialogs;
mod discovery;
mod exporting;
mod fuzzing;
mod keeping;
mod predictions;
mod problems;
mod properties;
mod reading;
mod saving;
mod stored;
