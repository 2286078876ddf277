//! The window.
//!
//! Each [`Part`] reads the workspace and queues [`Command`]s; [`App`] carries them out.

pub mod actions;
pub mod canvas;
pub mod command;
pub mod context;
pub mod overlays;
pub mod part;
pub mod plots;
pub mod tab;
pub mod tab_ui;
pub mod theme;
pub mod thumbnails;
pub mod widgets;

pub mod browser;
pub mod data;
pub mod evaluate;
pub mod inspect;
pub mod label;
pub mod learn;
pub mod train;

mod adding;
mod app;
mod chrome;
mod files;
mod input;
mod launch;
mod parts;
mod scoring;
mod settings;
mod site;
mod start;
mod unpacking;
mod video;

pub use actions::{Action, Menu};
pub use app::App;
pub use command::{ActionId, Command};
pub use context::AppContext;
pub use launch::{Launch, run, run_in_page};
pub use lucide_icons::Icon;
pub use part::Part;
pub use tab::Tab;
pub use tab_ui::{Surround, TabUi};
