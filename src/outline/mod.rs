//! Outlines from clicks and boxes, with SAM 2.1.
//!
//! An [`Outliner`] looks at an image, or at a part of it, once. That [`View`] then answers any [`Prompt`] in a moment.
//!
//! ```no_run
//! use lookonce::geometry::Point;
//! use lookonce::outline::{Form, Outliner, Prompt};
//! use lookonce::support::Urgency;
//!
//! let progress = Default::default();
//! let outliner = Outliner::new(&lookonce::pretrained::Source::Hub.fetch_sam(&progress)?)?;
//! let view = outliner.view("photo.jpg".as_ref(), None, Urgency::Now, &progress)?;
//! let guesses = outliner.guesses(&[view], &Prompt::click(Point::new(320.0, 200.0)));
//! println!("{:?}", guesses.likeliest().and_then(|outline| outline.geometry(Form::Polygon)));
//! # Ok::<(), lookonce::Error>(())
//! ```

mod boxes;
mod guesses;
mod outliner;
mod regions;
mod tracing;

pub use boxes::{Outlined, OutlinedBox};
pub use guesses::{Form, Guesses, Outline, Prompt};
pub use outliner::{Outliner, View};
#[doc(hidden)]
pub use regions::zoomed_region;
