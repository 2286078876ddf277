//! The order of the Inspect tab's overlays, and what the pointer does among them.

use egui::Color32;

use super::lattice::Lattice;
use super::overlays::{grid, predictions, suppression};
use super::picking::Pickable;
use super::suppression::{Stage, pinned_scene};
use super::{Desk, InspectTab, View, subject_cell};
use crate::dataset::{ImageIndex, Object};
use crate::geometry::Rect;
use crate::ui::canvas::{CanvasView, Line};

/// How near, in screen points, a click must be to a box.
const REACH: f64 = 4.0;

impl InspectTab {
    pub(super) fn paint(&mut self, view: &CanvasView, desk: &mut Desk, image: ImageIndex) {
        let objects = &desk.app.dataset().images[image].objects;
        let (layers, lattice) = (self.layers, self.lattices.over(desk, view.size, objects));
        let pointer = view.pointer().filter(|pointer| Rect::from(view.size).contains(*pointer));
        let scene = desk.scene().filter(|_| layers.predictions);
        let in_nms = self.view == View::Suppression;
        let (step, stage) = if in_nms { (self.suppression.step, self.suppression.stage) } else { (None, Stage::After) };
        self.hovered_cell = lattice.as_ref().zip(pointer).map(|(lattice, pointer)| lattice.cell_at(pointer));

        desk.app.hint(
            "Click a box to see why it lived or died; click again for the one beneath · drag to pan · scroll to zoom",
        );
        if view.response.clicked() {
            let pickable = Pickable {
                objects: if layers.labels { objects } else { &[] },
                scene: scene.as_ref(),
                with_suppressed: stage != Stage::After,
            };
            desk.select(view.pointer().and_then(|pointer| pickable.next_at(desk, pointer, REACH / view.scale())));
            self.clicked_cell = self.hovered_cell;
            if desk.subject().is_some() && !in_nms {
                self.view = View::Boxes;
            }
        }

        let subject = desk.subject();
        if subject.is_some() && step.is_none() {
            self.paint_faintly(view, desk, image);
        }
        if let Some(lattice) = &lattice {
            if let Some(slots) = layers.objectness.then(|| self.lattices.slots(desk)).flatten() {
                grid::objectness(view, lattice, &slots);
            }
            layers.grid.then(|| grid::lines(view, lattice));
            if (layers.grid || layers.anchors) && !in_nms {
                self.paint_cells(view, desk, lattice, objects);
            }
        }
        match (subject, scene.as_ref().zip(step)) {
            (_, Some((scene, step))) => suppression::step(view, desk, scene, step),
            (Some(subject), _) => {
                predictions::subject(view, desk, objects, desk.scene().as_ref(), subject, layers.landmarks)
            }
            (None, None) => self.paint_boxes(view, desk, image, stage),
        }
    }

    fn paint_cells(&self, view: &CanvasView, desk: &Desk, lattice: &Lattice, objects: &[Object]) {
        let with_anchors = self.layers.anchors;
        if desk.subject().is_some() {
            // The anchors of every cell that the pointer crosses would hide the explanation.
            let own = subject_cell(desk, lattice);
            self.hovered_cell.into_iter().chain(own).for_each(|cell| grid::cell(view, lattice, cell, false));
            return own.filter(|_| with_anchors).into_iter().for_each(|slot| grid::anchor(view, lattice, slot, false));
        }
        self.layers.labels.then(|| grid::owners(view, lattice, objects, with_anchors));
        if self.hovered_cell.or(self.clicked_cell).is_some() {
            grid::cell(view, lattice, self.cell_in_view(desk, lattice), with_anchors);
        }
    }

    fn paint_boxes(&self, view: &CanvasView, desk: &Desk, image: ImageIndex, stage: Stage) {
        let (dataset, layers) = (desk.app.dataset(), self.layers);
        let (objects, scene) = (&dataset.images[image].objects, desk.scene().filter(|_| layers.predictions));
        if let Some(scene) = scene.as_ref().filter(|_| stage == Stage::Before) {
            return suppression::before(view, desk, scene);
        }
        if let Some((now, pinned)) = scene.as_ref().zip(pinned_scene(desk)) {
            suppression::differences(view, desk, now, &pinned);
        }
        if layers.labels {
            predictions::labels(view, desk, objects, scene.as_ref());
        }
        if let Some(scene) = &scene {
            predictions::predictions(view, desk, scene);
            (stage == Stage::Ghosts).then(|| suppression::ghosts(view, desk, scene, |_| true));
        }
        if layers.landmarks {
            let shown = scene.as_ref().map_or(&[][..], |scene| scene.shown(desk.settings.confidence));
            predictions::landmarks(view, desk, if layers.labels { objects } else { &[] }, scene.as_ref(), shown);
        }
    }

    /// The other boxes while one is explained: there to be clicked, but out of the way.
    fn paint_faintly(&self, view: &CanvasView, desk: &Desk, image: ImageIndex) {
        view.fill(&view.size.into(), Color32::from_black_alpha(70));
        let labels = desk.app.dataset().images[image]
            .objects
            .iter()
            .filter(|_| self.layers.labels)
            .filter_map(|object| object.bounds());
        labels.for_each(|rect| view.outline(&rect, (1.0, Color32::from_white_alpha(60)), Line::Solid));
        if let Some(scene) = desk.scene().filter(|_| self.layers.predictions) {
            for candidate in scene.shown(desk.settings.confidence).iter().take(predictions::MOST_BOXES) {
                view.outline(&scene.candidate(*candidate).rect, (1.0, Color32::from_white_alpha(60)), Line::Dashed);
            }
        }
    }
}
