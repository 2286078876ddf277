//! Answers prompts with SAM, for `benches/outline_race.py` and `.ci/checks/outlines.py`.
//!
//! Each line of stdin is a [`Task`] as JSON, and gets a line of JSON on stdout.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use lookonce::geometry::Point;
use lookonce::outline::{Outline, Outliner, Prompt};
use lookonce::pretrained::{Cue, Logits, Sam, Source};
use lookonce::support::{Progress, Urgency};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Task {
    /// The outlines that the window would offer for each click, and how long they take.
    Clicks(PathBuf, Vec<[f64; 2]>),
    /// The network's own masks for two points, given as fractions: for the first alone, for both as the corners of
    /// a box, and for the second taken away from the last mask of the first.
    Masks(PathBuf, [[f64; 2]; 2]),
}

fn main() -> Result<(), Box<dyn Error>> {
    // A plain `cargo bench` must not wait for input.
    if !std::env::args().any(|argument| argument == "--serve") {
        return Ok(());
    }
    let progress = Progress::default();
    let files = Source::from_environment().fetch_sam(&progress)?;
    let outliner = Outliner::new(&files)?;
    for line in std::io::stdin().lines() {
        let answer = match serde_json::from_str(&line?)? {
            Task::Clicks(image, clicks) => {
                let start = Instant::now();
                let view = [outliner.view(&image, None, Urgency::Later, &progress)?];
                let seconds = start.elapsed().as_secs_f64();
                let click = |&[x, y]: &[f64; 2]| {
                    let start = Instant::now();
                    let guesses = outliner.guesses(&view, &Prompt::click(Point::new(x, y)));
                    let (seconds, outlines) =
                        (start.elapsed().as_secs_f64(), guesses.outlines.iter().map(segmentation));
                    json!({ "seconds": seconds, "outlines": Vec::from_iter(outlines), "likeliest": guesses.position })
                };
                json!({ "seconds": seconds, "clicks": Vec::from_iter(clicks.iter().map(click)) })
            }
            Task::Masks(image, points) => {
                let (sam, [first, second]) = (Sam::load(&files)?, points.map(|[x, y]| Point::new(x, y)));
                let features = sam.look(&lookonce::imaging::load(&image)?.pixels, &progress)?;
                let click = sam.masks(&features, &[(Cue::Inside, first)], None);
                let boxed = sam.masks(&features, &[(Cue::TopLeft, first), (Cue::BottomRight, second)], None);
                let corrected = sam.masks(&features, &[(Cue::Inside, first), (Cue::Outside, second)], click.last());
                let mask = |mask: &Logits| json!({ "logits": mask.values, "rating": mask.rating });
                json!([click, boxed, corrected].map(|masks| Vec::from_iter(masks.iter().map(mask))))
            }
        };
        println!("{answer}");
    }
    Ok(())
}

/// As COCO states polygons.
fn segmentation(outline: &Outline) -> Value {
    outline.polygons().iter().map(|piece| Value::from_iter(piece.iter().flat_map(|point| [point.x, point.y]))).collect()
}
