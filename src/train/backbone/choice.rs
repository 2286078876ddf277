//! Which backbone [`Backbone::Auto`] stands for in a run.

use super::{Backbone, mobilenet};
use crate::train::{Examples, Plan, Settings};

/// The large MobileNet takes about half as many steps, and learns more from each. That pays from so many passes over
/// the photos, and from so many seconds at an input of `USUAL_SIDE`.
const LEAST_PASSES: f64 = 30.0;
const LEAST_SECONDS: f64 = 45.0;
const USUAL_SIDE: f64 = 320.0;

/// Like the plan, it is the same on any machine.
pub fn choose(settings: &Settings, examples: &Examples, plan: &Plan) -> Backbone {
    if settings.backbone != Backbone::Auto {
        return settings.backbone.clone();
    }
    let is_large = match settings.start_from.as_ref().and_then(|detector| detector.model()) {
        Some(earlier) => mobilenet::is_large(&earlier.graph),
        // Cuttings are many pictures for each photo, and a landmark stage takes half of the time.
        None if plan.has_cuttings() || examples.have_landmarks() => false,
        None => {
            let cost = (f64::from(plan.view_side) / USUAL_SIDE).powi(2).max(1.0);
            settings.budget.nominal_passes(examples.training.len()) >= LEAST_PASSES
                && settings.budget.nominal_seconds() >= LEAST_SECONDS * cost
        }
    };
    if is_large { Backbone::LargeMobileNet } else { Backbone::MobileNet }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::{Class, Object};
    use crate::geometry::{PixelSize, Rect};
    use crate::train::{Budget, Example};

    fn chosen(backbone: Backbone, seconds: f64, photos: usize, photo_side: u32) -> Backbone {
        let objects = vec![Object::boxed(0, Rect::new(10.0, 10.0, 50.0, 50.0))];
        let example = Example { path: "photo".into(), size: PixelSize::new(photo_side, photo_side), objects };
        let (classes, training) = (vec![Class::named("sign")], vec![example; photos]);
        let examples = Examples { classes, training, held_out: vec![], unlabelled: 0, unreadable: vec![] };
        let settings = Settings { backbone, budget: Budget::Seconds(seconds), ..Settings::default() };
        choose(&settings, &examples, &Plan::new(&examples, &settings).unwrap())
    }

    #[test]
    fn the_large_mobilenet_is_for_runs_that_have_time_for_enough_of_its_steps() {
        assert_eq!(chosen(Backbone::Auto, 60.0, 100, 200), Backbone::LargeMobileNet);
        assert_eq!(chosen(Backbone::Auto, 60.0, 100, 800), Backbone::MobileNet);
        assert_eq!(chosen(Backbone::Auto, 600.0, 1000, 400), Backbone::LargeMobileNet);
        assert_eq!(chosen(Backbone::Auto, 60.0, 1000, 200), Backbone::MobileNet);
        assert_eq!(chosen(Backbone::Auto, 20.0, 10, 200), Backbone::MobileNet);
        assert_eq!(chosen(Backbone::Auto, 60.0, 10, 6000), Backbone::MobileNet);
        assert_eq!(chosen(Backbone::ResNet, 60.0, 100, 400), Backbone::ResNet);
    }
}
