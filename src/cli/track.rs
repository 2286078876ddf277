//! `lookonce track`

use std::path::PathBuf;

use rayon::prelude::*;

use super::dataset_arguments::DatasetArguments;
use super::detections::write_results;
use super::progress_bar::with_progress_bar;
use super::warnings::warn_of_left_out;
use crate::dataset::{Sequence, sequences};
use crate::detect::pairing::Pairing;
use crate::eval::DEFAULT_CONFIDENCE;
use crate::track::{Span, Tracked};
use crate::workspace::analysis::fraction;
use crate::{Error, Result, formats};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// Where to write the boxes, as COCO results
    #[arg(long, value_name = "FILE.json")]
    out: PathBuf,
    /// The least score to write; below 0.5 a box is a guess
    #[arg(long, visible_alias = "conf", value_name = "C", default_value_t = DEFAULT_CONFIDENCE, value_parser = fraction)]
    confidence: f64,
}

pub fn run(arguments: Arguments) -> Result<()> {
    formats::check_results_path(&arguments.out)?;
    super::forgo_huge_pages();
    let dataset = arguments.dataset.open()?.dataset;
    // To ask for tracking is to say that numbered images are frames.
    let spans_of = |sequence| Span::all(&dataset, &Sequence { is_clip: true, ..sequence }, usize::MAX);
    let spans: Vec<_> = sequences(&dataset).into_iter().flat_map(spans_of).collect();
    if spans.is_empty() {
        return Err(Error::file(
            &arguments.dataset.path,
            "nothing to track: that takes labelled and unlabelled frames whose names differ only in a number",
        ));
    }
    let wanted = |span: &Span| span.images().count();
    let total: usize = spans.iter().map(wanted).sum();
    let results = with_progress_bar(|progress| {
        progress.begin("Tracking", total as u64);
        let track = |span: &Span| {
            let found = span.track(progress)?;
            progress.advance(wanted(span) as u64)?;
            Ok(found)
        };
        spans.par_iter().with_max_len(1).map(track).collect::<Result<Vec<_>>>()
    })?;

    let mut left_out: Vec<_> = results.iter().flat_map(|span| &span.left_out).collect();
    left_out.dedup();
    warn_of_left_out(&left_out);
    if let count @ 1.. = dataset.images.iter().filter(|image| !image.is_complete()).count() - total {
        eprintln!("note: images left out, because no frame of their clip is labelled: {count}");
    }
    let mut detections = vec![Vec::new(); dataset.images.len()];
    for (image, objects) in results.iter().flat_map(|span| &span.found) {
        let confident =
            objects.iter().filter(|object| object.score >= arguments.confidence && object.source.0 != *image);
        detections[*image] = confident.map(Tracked::detection).collect();
    }
    let pairing = Pairing::by_name(&dataset.classes, &dataset.classes);
    write_results(&arguments.out, &dataset, &pairing, &detections)
}
