//! New COCO files, and the ids in them.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::records::{GeometryText, annotation_text, category_text, has_shapes, image_text};
use crate::formats::catalog::toolkit::*;

pub fn create(dataset: &Dataset, placement: Placement) -> Vec<NewFile> {
    let mut splits: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, image) in dataset.images.iter().enumerate() {
        splits.entry(image.split.as_deref().filter(|_| placement == Placement::Exported)).or_default().push(index);
    }
    if splits.len() <= 1 {
        splits = BTreeMap::from([(None, (0..dataset.images.len()).collect())]);
    }
    let (image_ids, category_ids) = (image_ids(dataset), category_ids(&dataset.classes));
    let counts = dataset.images.iter().map(|image| image.objects.len() as i64);
    let first_ids: Vec<_> = counts.scan(1, |next, count| Some(std::mem::replace(next, *next + count))).collect();
    let listed = |&image: &ImageIndex| {
        let path = &dataset.images[image].path;
        let name = if placement == Placement::Exported { file_name(path).into_owned() } else { with_slashes(path) };
        image_text(dataset, image, &Id::Number(image_ids[image]), &name)
    };
    let has_shapes = has_shapes(dataset);
    let annotations = |&image: &ImageIndex| {
        let (id, category_ids) = (Id::Number(image_ids[image]), &category_ids);
        dataset.images[image].objects.iter().zip(first_ids[image]..).map(move |(object, number)| {
            let category = Id::Number(category_ids[object.class]);
            let geometry = GeometryText::of(object, dataset, image, has_shapes);
            annotation_text(object, &dataset.classes[object.class], geometry, (number, &id, &category))
        })
    };
    let categories =
        dataset.classes.iter().zip(&category_ids).map(|(class, &id)| category_text(class, &Id::Number(id)));
    let lines = |items: Vec<String>| {
        if items.is_empty() { "[]".to_owned() } else { format!("[\n    {}\n  ]", items.join(",\n    ")) }
    };
    let categories = lines(categories.collect());
    let file = |(split, images): (Option<&str>, Vec<ImageIndex>)| {
        let annotations = lines(images.par_iter().flat_map_iter(annotations).collect());
        let images = lines(images.par_iter().map(listed).collect());
        let text = format!(
            "{{\n  \"info\": {{}},\n  \"licenses\": [],\n  \"images\": {images},\n  \"categories\": {categories},\n  \"annotations\": {annotations}\n}}\n"
        );
        let of_split = |split| Path::new("annotations").join(format!("instances_{split}.json"));
        (split.map_or("annotations.json".into(), of_split), text)
    };
    splits.into_iter().map(file).collect()
}
