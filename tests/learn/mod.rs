//! The Learn tab, driven as a student would. Expected numbers are worked out by hand or by brute force.
#![cfg(feature = "gui")]

mod boxes;
mod classifier;
mod classroom;
mod frame;
mod networks;
mod presenting;
mod progress;
mod scoring;
