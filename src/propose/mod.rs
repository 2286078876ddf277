//! Finds the rest from a few labelled objects, or from the classes' names alone.
//!
//! Pretrained networks turn each image, once, into a [`Scene`]: OWL-ViT's boxes, and what both networks see in any box.
//! [`Heads`] are fitted to the labels in a moment. A [`Proposer`] joins them with the small detector, if there is one.
//!
//! ```no_run
//! use lookonce::propose::{Encoder, Examples, Proposer, Urgency};
//!
//! let progress = Default::default();
//! let dataset = lookonce::formats::open("photos".as_ref(), &Default::default(), &progress)?.dataset;
//! let encoder = Encoder::new(lookonce::pretrained::Source::Hub.fetch(&progress)?, "cache".as_ref())?;
//! let (heads, _unreadable) = Examples::of(&dataset).learn(&encoder, &progress)?;
//! let (proposer, path) = (Proposer::new(heads, None, &dataset.classes), dataset.image_path(0));
//! let found = proposer.find(&encoder.scene(proposer.request(&path), Urgency::Now, &progress)?, &path)?;
//! println!("{:?}", found.detections.first());
//! # Ok::<(), lookonce::Error>(())
//! ```

mod encoder;
mod encoding;
mod examples;
mod findings;
mod fitting;
mod heads;
mod looks;
mod proposer;
mod samples;
mod scene;
mod traits;

pub use encoder::Encoder;
use encoding::Encoding;
pub use examples::Examples;
pub(crate) use examples::{Fitted, Memory};
pub use findings::{Findings, Guess};
pub use heads::Heads;
pub use looks::least_alike_first;
pub use proposer::Proposer;

pub use scene::{Request, Scene};

pub use crate::support::Urgency;
