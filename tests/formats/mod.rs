//! Label files: opening, saving, exporting, and what happens when things go wrong.

mod accidents;
#[cfg(unix)]
mod boundaries;
mod command_line;
mod common;
mod crashes;
#[cfg(feature = "gui")]
mod dialogs;
mod discovery;
#[cfg(target_os = "linux")]
mod disks;
mod downloading;
mod encodings;
mod exporting;
mod fuzzing;
mod images;
mod keeping;
mod left_out;
mod mask_pictures;
mod other_tools;
mod outlines;
mod packed;
mod predictions;
mod problems;
mod properties;
mod public_sets;
mod reading;
mod saving;
mod shape_properties;
mod shapes;
mod stored;
mod systems;
mod tracking_sets;
mod unconfirmed;
