//! Background work: in slices between the page's frames, or in a Web Worker.

use std::cell::Cell;
use std::time::Duration;

use rayon::ThreadPool;
use wasm_bindgen_futures::JsFuture;

use super::host::{self, SecondInstance};
use crate::platform::{Instant, WorkApart};
use crate::support::Progress;
use crate::{Error, Result};

/// Shorter slices are joined, since each pause costs a few milliseconds.
const LEAST_SLICE: Duration = Duration::from_millis(12);
const MESSAGE_MILLISECONDS: u32 = 50;

thread_local! {
    static SLICE_START: Cell<Instant> = Cell::new(Instant::now());
    static IS_UNPAUSED: Cell<bool> = const { Cell::new(false) };
}

pub fn spawn<T: Send + 'static>(
    _pool: Option<&'static ThreadPool>,
    work: impl AsyncFnOnce() -> T + Send + 'static,
    finish: impl FnOnce(std::thread::Result<T>) + Send + 'static,
) {
    wasm_bindgen_futures::spawn_local(async move {
        // The frame that asked for it is shown first.
        sleep(0).await;
        finish(Ok(work().await));
    });
}

pub async fn pause() {
    if !IS_UNPAUSED.get() && SLICE_START.get().elapsed() >= LEAST_SLICE {
        sleep(0).await;
    }
}

pub fn run_unpaused<T>(work: impl Future<Output = T>) -> T {
    let before = IS_UNPAUSED.replace(true);
    let value = pollster::block_on(work);
    IS_UNPAUSED.set(before);
    value
}

async fn sleep(milliseconds: u32) {
    JsFuture::from(host::sleep(milliseconds)).await.ok();
    SLICE_START.set(Instant::now());
}

pub async fn map_in_slices<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Send + Sync,
) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for item in items {
        pause().await;
        values.push(work(item)?);
    }
    Ok(values)
}

/// The second instance does the work that its `main` gives to `serve_if_worker`. Cancelling ends it on the spot.
pub async fn run_apart(_work: WorkApart, progress: &Progress, mut receive: impl FnMut(&[u8]) + Send) -> Result<()> {
    let instance = SecondInstance::new(wasm_bindgen::module());
    while !instance.has_ended() && !progress.is_cancelled() {
        sleep(MESSAGE_MILLISECONDS).await;
        for message in instance.take_messages() {
            receive(&message.to_vec());
        }
    }
    instance.stop();
    instance.failure().map_or(Ok(()), |failure| Err(Error::invalid(failure)))
}
