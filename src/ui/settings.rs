//! The settings file: a JSON object with a version and an entry for each part of the window.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::platform::files;
use crate::support::write_atomically;
use crate::workspace::{Job, Workspace};

const VERSION: u64 = 2;

pub struct SettingsFile {
    path: PathBuf,
    /// Entries that this version does not know are kept.
    entries: Map<String, Value>,
    changed: bool,
    writing: Option<Job<()>>,
}

impl SettingsFile {
    /// A missing or damaged file gives the defaults.
    pub fn read(folder: &Path) -> Self {
        let path = folder.join("settings.json");
        let mut entries = entries_in(&path);
        // A later version's entries are kept, and so is its number.
        let version = entries.get("version").and_then(Value::as_u64).unwrap_or(0).max(VERSION);
        entries.insert("version".to_owned(), version.into());
        Self { path, entries, changed: false, writing: None }
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        self.entries.get(name).cloned()
    }

    /// An entry that another window has written since this one did.
    pub fn changed_elsewhere(&self, name: &str) -> Option<Value> {
        let is_written = !self.changed && self.writing.is_none();
        entries_in(&self.path).remove(name).filter(|entry| is_written && self.entries.get(name) != Some(entry))
    }

    pub fn set(&mut self, name: &str, value: Value) {
        if !value.is_null() && self.entries.get(name) != Some(&value) {
            self.entries.insert(name.to_owned(), value);
            self.changed = true;
        }
    }

    /// Starts writing what has changed, unless a write is under way.
    pub fn write_behind(&mut self, workspace: &Workspace) {
        if let Some(Err(error)) = Job::take_finished(&mut self.writing) {
            workspace.messages().warn(format!("Settings were not saved. {error}"));
        }
        if self.changed && self.writing.is_none() {
            self.changed = false;
            let (path, text) = (self.path.clone(), format!("{:#}\n", Value::Object(self.entries.clone())));
            let write = move |_: &_| write_atomically(&path, text.as_bytes());
            self.writing = Some(workspace.jobs().spawn_unlisted("Saving settings", write));
        }
    }

    /// Writes what has changed and waits for it. There is no window left to show a failure in.
    pub fn finish(&mut self, workspace: &Workspace) {
        self.writing.take().map(Job::wait);
        self.write_behind(workspace);
        self.writing.take().map(Job::wait);
    }
}

fn entries_in(path: &Path) -> Map<String, Value> {
    files::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}
