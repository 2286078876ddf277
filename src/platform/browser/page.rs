//! The page around the window: its address, its storage and the photos that are given to it.

use std::path::PathBuf;

use super::{files, host};
use crate::platform::WorkApart;
use crate::support::Progress;
use crate::{Error, Result};

pub fn serve_if_worker(work: WorkApart) -> bool {
    // A panic cannot be caught here, so all that is left is to say so.
    std::panic::set_hook(Box::new(|panic| host::fail(&panic.to_string())));
    if host::is_worker() {
        host::report_end(work(&Progress::default(), &mut host::report).err().map(|error| error.to_string()));
    }
    host::is_worker()
}

pub fn settings_folder() -> PathBuf {
    files::KEPT.into()
}

pub fn linked_lesson() -> Option<usize> {
    host::linked_lesson()
}

pub fn link_lesson(number: Option<usize>) {
    host::link_lesson(number);
}

pub fn choose_photos() {
    host::choose_photos();
}

pub fn has_photos() -> bool {
    host::has_photos()
}

pub fn take_photos() -> Vec<(String, Result<Vec<u8>>)> {
    let unreadable = |photo: &host::Photo| Error::file(photo.name(), "not a photo that this browser can read");
    host::take_photos().iter().map(|photo| (photo.name(), photo.jpeg().ok_or_else(|| unreadable(photo)))).collect()
}
