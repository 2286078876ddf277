//! The order of the Inspect tab's overlays, and what the pointer does among them.

use egui::Color32;

use super::image_grids::ImageGrids;
use super::overlays::{compared, grid, predictions, suppression};
use super::picking::Pickable;
use super::suppression::Stage;
use super::{InspectTab, Inspection, View, subject_cell};
use crate::dataset::{ImageIndex, Object};
use crate::geometry::Rect;
use crate::ui::canvas::{CanvasView, Line};

/// How near, in screen points, a click must be to a box.
const REACH: f64 = 4.0;

impl InspectTab {
    pub(super) fn paint(&mut self, view: &CanvasView, inspection: &Inspection, image: ImageIndex) {
        let objects = &inspection.app.dataset().images[image].objects;
        let (layers, grids) = (self.layers, self.grid_choice.over(inspection, view.size, objects));
        let pointer = view.pointer().filter(|pointer| Rect::from(view.size).contains(*pointer));
        self.grid_choice.tiles.point_at(pointer);
        let traced = inspection.traced().filter(|_| layers.predictions);
        let in_nms = self.view == View::Suppression;
        let (step, stage) = if in_nms { (self.suppression.step, self.suppression.stage) } else { (None, Stage::After) };
        self.hovered_cell = grids.as_ref().zip(pointer).map(|(grids, pointer)| grids.cell_at(pointer));

        inspection.app.hint(
            "Click a box to see why it lived or died; click again for the one beneath · drag to pan · scroll to zoom",
        );
        if view.response.clicked() {
            let pickable = Pickable {
                objects: if layers.labels { objects } else { &[] },
                traced: traced.as_ref(),
                with_suppressed: stage != Stage::After,
            };
            inspection
                .select(view.pointer().and_then(|pointer| pickable.next_at(inspection, pointer, REACH / view.scale())));
            self.clicked_cell = self.hovered_cell;
            if inspection.subject().is_some() && !in_nms {
                self.view = View::Boxes;
            }
        }

        let subject = inspection.subject();
        if subject.is_some() && step.is_none() {
            self.paint_faintly(view, inspection, image);
        }
        if let Some(grids) = &grids {
            if let Some(slots) = layers.objectness.then(|| self.grid_choice.slots(inspection)).flatten() {
                grid::objectness(view, grids, &slots);
            }
            if layers.grid {
                grid::lines(view, grids);
            }
            if (layers.grid || layers.anchors) && !in_nms {
                self.paint_cells(view, inspection, grids, objects);
            }
        }
        if layers.grid {
            grid::tiles(view, &self.grid_choice.tiles);
        }
        match (subject, traced.as_ref().zip(step)) {
            (_, Some((traced, step))) => suppression::step(view, inspection, traced, step),
            (Some(subject), _) => {
                predictions::subject(view, inspection, objects, inspection.traced().as_ref(), subject, layers.landmarks)
            }
            (None, None) => self.paint_boxes(view, inspection, image, stage),
        }
    }

    fn paint_cells(&self, view: &CanvasView, inspection: &Inspection, grids: &ImageGrids, objects: &[Object]) {
        let with_anchors = self.layers.anchors;
        if inspection.subject().is_some() {
            // The anchors of every cell that the pointer crosses would hide the explanation.
            let own = subject_cell(inspection, grids);
            for cell in self.hovered_cell.into_iter().chain(own) {
                grid::cell(view, grids, cell, false);
            }
            if let Some(slot) = own.filter(|_| with_anchors) {
                grid::anchor(view, grids, slot, false);
            }
            return;
        }
        if self.layers.labels {
            grid::owners(view, grids, objects, with_anchors);
        }
        if self.hovered_cell.or(self.clicked_cell).is_some() {
            grid::cell(view, grids, self.cell_in_view(inspection, grids), with_anchors);
        }
    }

    fn paint_boxes(&self, view: &CanvasView, inspection: &Inspection, image: ImageIndex, stage: Stage) {
        let (dataset, layers) = (inspection.app.dataset(), self.layers);
        let (objects, traced) = (&dataset.images[image].objects, inspection.traced().filter(|_| layers.predictions));
        if let Some(traced) = traced.as_ref().filter(|_| stage == Stage::Before) {
            return suppression::before(view, inspection, traced);
        }
        if let Some((now, pinned)) = traced.as_ref().zip(inspection.pinned.clone()) {
            suppression::differences(view, now, &pinned);
        }
        if layers.labels {
            predictions::labels(view, inspection, objects, traced.as_ref());
        }
        if let Some(traced) = &traced {
            predictions::predictions(view, inspection, traced);
            if stage == Stage::Ghosts {
                suppression::ghosts(view, inspection, traced, |_| true);
            }
        }
        if let Some(second) = inspection.compared.as_ref().filter(|_| layers.compared) {
            compared::boxes(view, second, traced.as_ref());
        }
        if layers.landmarks {
            let shown = traced.as_ref().map_or(&[][..], |traced| &traced.shown);
            predictions::landmarks(view, inspection, if layers.labels { objects } else { &[] }, traced.as_ref(), shown);
        }
    }

    /// The other boxes while one is explained: there to be clicked, but out of the way.
    fn paint_faintly(&self, view: &CanvasView, inspection: &Inspection, image: ImageIndex) {
        view.fill(&view.size.into(), Color32::from_black_alpha(70));
        let objects = &inspection.app.dataset().images[image].objects;
        for rect in objects.iter().filter(|_| self.layers.labels).filter_map(Object::bounds) {
            view.outline(&rect, (1.0, Color32::from_white_alpha(60)), Line::Solid);
        }
        if let Some(traced) = inspection.traced().filter(|_| self.layers.predictions) {
            for candidate in traced.shown.iter().take(predictions::MOST_BOXES) {
                view.outline(&traced.candidate(*candidate).rect, (1.0, Color32::from_white_alpha(60)), Line::Dashed);
            }
        }
    }
}
