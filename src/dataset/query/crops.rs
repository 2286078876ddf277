use crate::dataset::editing::objects::ObjectAddress;
use crate::dataset::{ClassIndex, Dataset, ImageIndex};
use crate::geometry::Rect;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CropOrder {
    #[default]
    AsListed,
    Smallest,
    /// Furthest first from the class's usual size and shape.
    Oddest,
}

/// The objects of one class in `images`, with their extents.
pub fn crops(
    dataset: &Dataset,
    images: &[ImageIndex],
    class: ClassIndex,
    order: CropOrder,
) -> Vec<(ObjectAddress, Rect)> {
    let of_image = |&image: &ImageIndex| {
        let objects = dataset.images[image].objects.iter().enumerate().filter(move |(_, object)| object.class == class);
        objects.filter_map(move |(position, object)| Some(((image, position), object.bounds()?)))
    };
    let mut crops: Vec<_> = images.iter().flat_map(of_image).collect();
    match order {
        CropOrder::AsListed => {}
        CropOrder::Smallest => crops.sort_by(|(_, a), (_, b)| a.area().total_cmp(&b.area())),
        CropOrder::Oddest => {
            let traits =
                |rect: &Rect| [rect.area().max(1.0).ln(), (rect.width().max(1.0) / rect.height().max(1.0)).ln()];
            let usual =
                [0, 1].map(|which| median_and_spread(crops.iter().map(|(_, rect)| traits(rect)[which]).collect()));
            let oddness = |rect: &Rect| {
                let distances =
                    traits(rect).into_iter().zip(usual).map(|(value, (median, spread))| (value - median) / spread);
                distances.map(|distance| distance.powi(2)).sum::<f64>()
            };
            // The bits of numbers that are not negative sort as the numbers do.
            crops.sort_by_cached_key(|(_, rect)| std::cmp::Reverse(oddness(rect).to_bits()));
        }
    }
    crops
}

/// The spread is the interquartile range, kept from zero.
fn median_and_spread(mut values: Vec<f64>) -> (f64, f64) {
    values.sort_unstable_by(f64::total_cmp);
    let quartile = |which: usize| values.get(values.len() * which / 4).copied().unwrap_or(0.0);
    (quartile(2), (quartile(3) - quartile(1)).max(0.05))
}
