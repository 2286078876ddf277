//! `lookonce detect`

use std::path::PathBuf;

use super::dataset_arguments::DatasetArguments;
use super::detections::{Collector, confident, load_model, narrow_to_image, note_small_objects, write_results};
use super::progress_bar::with_progress_bar;
use crate::detect::model::{ModelSource, Overrides};
use crate::eval::{Confidence, Rules};
use crate::workspace::analysis::ThresholdArguments;
use crate::{Result, formats};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// builtin, starter, a .safetensors, a Darknet .cfg, an .onnx, or hf:owner/repo/file
    #[arg(long)]
    model: ModelSource,
    /// Where to write the detections, as COCO results
    #[arg(long, value_name = "FILE.json")]
    out: PathBuf,
    #[command(flatten)]
    thresholds: ThresholdArguments,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(arguments: Arguments) -> Result<()> {
    formats::check_results_path(&arguments.out)?;
    let mut dataset = arguments.dataset.open()?.dataset;
    narrow_to_image(&mut dataset, &arguments.dataset.path)?;
    let detector = load_model(&arguments.model, &arguments.overrides)?;
    note_small_objects(&dataset, detector.info());
    let pairing = arguments.thresholds.pairing(&detector.info().classes, &dataset.classes)?;
    let mut settings = arguments.thresholds.settings(&pairing, detector.info().usual_nms(), Rules::default())?;
    settings.nms.max_detections = arguments.thresholds.limit(detector.info().usual_limit());
    let detector = detector.with_least_score(settings.least()).only_for_running();

    let paths: Vec<_> = (0..dataset.images.len()).map(|image| dataset.image_path(image)).collect();
    let collector = Collector::new(paths.len());
    with_progress_bar(|progress| {
        progress.begin("Detecting", paths.len() as u64);
        detector.detect_files(&paths, progress, |image, candidates| {
            collector.put(image, candidates.map(|(_, candidates)| confident(&candidates, &settings, &pairing)));
        })
    })?;
    write_results(&arguments.out, &dataset, &pairing, &collector.finish()?.0)
}
