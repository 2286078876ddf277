//! Shows a job's [`Progress`] on stderr.

use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::support::Progress;

const RESOLUTION: u64 = 1000;

/// Runs `job` under a bar, which is drawn only if stderr is a terminal and is cleared afterwards.
pub fn with_progress_bar<T>(job: impl FnOnce(&Progress) -> T) -> T {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}");
    let bar = ProgressBar::new(RESOLUTION).with_style(style.expect("the template is valid"));
    let (shown, ticking) = (bar.clone(), OnceLock::new());
    let result = job(&Progress::observed(move |progress| {
        ticking.get_or_init(|| shown.enable_steady_tick(Duration::from_millis(200)));
        shown.set_message(progress.stage());
        shown.set_position((progress.fraction().unwrap_or(0.0) * RESOLUTION as f64) as u64);
    }));
    bar.finish_and_clear();
    result
}
