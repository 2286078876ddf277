//! The formats that are read but not written.

mod create_ml;
mod csv;
mod dlib;
mod flickr27;
mod flickr47;
mod grouping;
mod label_studio;
mod text_boxes;

pub use create_ml::CreateMl;
pub use csv::TensorFlowCsv;
pub use dlib::Dlib;
pub use flickr27::Flickr27;
pub use flickr47::Flickr47;
pub use label_studio::LabelStudio;
pub use text_boxes::{BoxLayout, TextBoxes};
