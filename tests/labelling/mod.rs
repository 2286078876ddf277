//! The window and its Label tab, driven as a user would drive them.

#![cfg(feature = "gui")]

mod changed_photos;
mod classes;
mod collection;
mod comfort;
mod drawing;
mod driver;
mod finding;
mod history;
mod jobs;
mod landmarks;
mod outline_command;
mod outlines;
mod pictures;
mod proposals;
mod propose;
mod proposed_landmarks;
mod shapes;
mod similar;
mod splits;
mod tiny_networks;
mod tiny_sam;
mod video;
