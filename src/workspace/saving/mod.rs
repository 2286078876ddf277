//! Autosave: gets every edit to disk without making the window wait.
