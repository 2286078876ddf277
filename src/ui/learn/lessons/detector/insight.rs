//! Everything that happens to one picture on its way through a detector.

use egui::{Color32, ColorImage, Context, TextureHandle, TextureOptions};

use crate::Result;
use crate::dataset::{Class, Detection};
use crate::detect::grid::Layout;
use crate::detect::model::{Detector, Slot};
use crate::detect::nms::{self, NmsSettings};
use crate::geometry::{PixelSize, Rect, Size, Transform};
use crate::nn::{Network, Shape, Tensor};
use crate::platform::pause;
use crate::ui::learn::materials::LEAST_SCORE;
use crate::ui::learn::photo::LessonPhoto;

/// How many of a layer's maps are shown, across and down.
pub const MOSAIC: usize = 3;

pub struct Insight {
    pub input: Shape,
    pub classes: Vec<Class>,
    /// How many each box carries.
    pub landmarks: usize,
    /// Each convolution in turn. Empty for a model whose layers are not ours.
    pub layers: Vec<LayerMaps>,
    /// The coarsest first, whose cells are easiest to point at.
    pub grids: Vec<GridOutput>,
    pub slots: usize,
    /// From the least score that any lesson shows. Raising it changes no fate, since NMS goes from the top.
    pub candidates: Vec<Detection>,
    pub kept: Vec<Detection>,
}

pub struct LayerMaps {
    pub shape: Shape,
    /// The liveliest maps, without the padding around the picture. They are white, and the stronger the more opaque.
    pub maps: Vec<TextureHandle>,
}

pub struct GridOutput {
    /// As the network has it, with every anchor's vector.
    pub shape: Shape,
    pub anchors: usize,
    /// Each cell, with the vector of its surest anchor.
    pub cells: Vec<(Rect, Slot)>,
}

impl Insight {
    pub async fn of(ctx: &Context, detector: &Detector, photo: &LessonPhoto) -> Result<Self> {
        let (info, reduced) = (detector.info(), PixelSize::from(photo.pixels.dimensions()));
        let (input, slots) = (detector.input(&photo.pixels)?, detector.inspect(&photo.pixels)?);
        let (input_shape, placement) = (input.shape(), info.input.placement(reduced));
        pause().await;
        let layers = detector.model().map_or(Vec::new(), |model| {
            let mut graph = model.graph.clone();
            graph.outputs = model.graph.convs().map(|(value, _)| value).collect();
            let maps = |layer: &Tensor| LayerMaps::of(ctx, layer, &placement, info.input.size.into());
            Network::new(&graph).run(input).iter().map(maps).collect()
        });

        let layout = Layout { input: info.input.size.into(), grids: &info.grids };
        let [whole_from_network, whole_from_reduced] =
            [placement, reduced.into()].map(|part| Transform::between(&part, &photo.whole()));
        let grids = info.grids.iter().zip(0..).map(|(grid, index)| {
            let own: Vec<_> =
                slots.iter().filter(|slot| slot.origin.is_some_and(|origin| origin.grid == index)).collect();
            let cells = own.chunks(grid.slots_per_cell()).filter_map(|anchors| {
                let surest = *anchors.iter().max_by(|a, b| a.objectness.total_cmp(&b.objectness))?;
                let cell = whole_from_network.rect(&layout.cell_rect(surest.origin?));
                Some((cell, Slot { rect: whole_from_reduced.rect(&surest.rect), ..surest.clone() }))
            });
            let graph = detector.model().map(|model| &model.graph);
            let output = graph.and_then(|graph| Some(graph.channels(*graph.outputs.get(usize::from(index))?)));
            let channels = output.unwrap_or(grid.slots_per_cell() * (5 + info.classes.len()));
            let shape = Shape::new(grid.rows, grid.columns, channels);
            GridOutput { shape, anchors: grid.slots_per_cell(), cells: cells.collect() }
        });
        let mut grids: Vec<_> = grids.collect();
        grids.sort_by_key(|grid| grid.shape.width);

        pause().await;
        let mut candidates = photo.candidates(detector)?;
        candidates.retain(|candidate| candidate.score >= LEAST_SCORE);
        let kept = nms::survivors(&candidates, &NmsSettings::default());
        let (classes, landmarks) = (info.classes.clone(), info.landmarks());
        Ok(Self { input: input_shape, classes, landmarks, layers, grids, slots: slots.len(), candidates, kept })
    }
}

impl LayerMaps {
    fn of(ctx: &Context, layer: &Tensor, placement: &Rect, input: Size) -> Self {
        let shape = layer.shape();
        let part = Transform::between(&input.into(), &Size::new(shape.width as f64, shape.height as f64).into())
            .rect(placement);
        let span =
            |from: f64, to: f64, limit: usize| (from as usize).min(limit - 1)..(to.ceil() as usize).clamp(1, limit);
        let (columns, rows) = (span(part.x1, part.x2, shape.width), span(part.y1, part.y2, shape.height));
        let pixels: Vec<&[f32]> = rows.clone().flat_map(|y| columns.clone().map(move |x| layer.pixel(y, x))).collect();

        let mut moments = vec![[0.0_f32; 2]; shape.channels];
        for pixel in &pixels {
            for ([sum, squares], value) in moments.iter_mut().zip(*pixel) {
                (*sum, *squares) = (*sum + value, *squares + value * value);
            }
        }
        let variance = |channel: &usize| moments[*channel][1] - moments[*channel][0].powi(2) / pixels.len() as f32;
        let mut channels = Vec::from_iter(0..shape.channels);
        channels.sort_by(|a, b| variance(b).total_cmp(&variance(a)));

        let map = |&channel: &usize| {
            let values = || pixels.iter().map(|pixel| pixel[channel]);
            let (low, high) = (values().fold(f32::MAX, f32::min), values().fold(f32::MIN, f32::max));
            // A few extreme values must not flatten the rest.
            let (mean, reach) =
                (moments[channel][0] / pixels.len() as f32, 3.0 * (variance(&channel) / pixels.len() as f32).sqrt());
            let (low, high) = (low.max(mean - reach), high.min(mean + reach));
            let strength = |value: f32| ((value - low) / (high - low).max(f32::EPSILON)).clamp(0.0, 1.0);
            let colors = values().map(|value| Color32::WHITE.gamma_multiply(strength(value))).collect();
            let image = ColorImage::new([columns.len(), rows.len()], colors);
            ctx.load_texture("feature map", image, TextureOptions::NEAREST)
        };
        Self { shape, maps: channels.iter().take(MOSAIC * MOSAIC).map(map).collect() }
    }
}
