//! Every way in which the window changes the workspace, and what the workspace tells it in return.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::{Attention, LoadRequest, Only, Query, Results, Scope, ScoringArguments, Side, Subject, Topic};
use super::learning::Interest;
use super::outlining::Focus;
use super::proposals::Match;
use super::training::Answer;
use super::{Selection, Workspace};
use crate::dataset::editing::objects::ObjectAddress;
use crate::dataset::{ClassIndex, Dataset, Edit, ImageIndex, Object};
use crate::detect::model::Detector;
use crate::detect::nms::NmsSettings;
use crate::detect::pairing::ClassMap;
use crate::eval::Rules;
use crate::eval::operating::Aim;
use crate::eval::suspects::Suspicion;
use crate::formats::{OpenOptions, Refusal};
use crate::geometry::PixelSize;
use crate::outline::Form;
use crate::platform::IS_BROWSER;
use crate::report::Settings;
use crate::{pretrained, train};

pub enum WorkspaceCommand {
    /// Opens a dataset, at this image file if it has that.
    Open(PathBuf, OpenOptions, Option<PathBuf>),
    /// Shows a dataset that is only in memory.
    Show(Dataset),
    /// Lists photos that have been put into such a dataset's folder, and goes to the first.
    AddPhotos(Vec<PathBuf>),
    GoTo(ImageIndex),
    Select(Selection),
    /// Has the image files looked into for problems as well as the labels.
    CheckImageFiles,
    /// Has the images compared with each other.
    FindLookAlikes,
    /// Has the folders looked at, for photos that have changed, come or gone.
    LookForChangedPhotos,
    /// Takes note of the size that a photo was decoded at.
    NotePhotoSize(ImageIndex, PixelSize),

    /// One undoable step.
    Edit(Edit),
    /// A step that joins the last one if it repeats it.
    RepeatedEdit(Edit),
    /// A step that is followed by this message, if it is made.
    AnnouncedEdit(Edit, String),
    /// A step that also turns down these proposals of the image on screen.
    RejectingEdit(Edit, Vec<Object>),
    Reject(Vec<Object>),
    /// One step that makes labels of proposals of any images, and leaves those unfinished.
    AcceptMatches(Vec<Match>),
    /// One step that turns down proposals of any images.
    RejectMatches(Vec<Match>),
    /// A step that brings back the proposals that were turned down on the image on screen.
    Unreject,
    /// One step that makes the edit, if there is one, and sets aside these label files, which have no photo.
    Fix(Option<Edit>, Vec<PathBuf>),
    Undo,
    Redo,

    /// Says where the pretrained networks are to be had.
    OfferPretrained(pretrained::Source),
    /// The user's answer to whether they may be used, and downloaded if need be.
    UsePretrained(bool),
    /// `None` when the user is not labelling.
    SetInterest(Option<Interest>),
    ShowProposals(bool),
    /// `None` has the least score follow what the user keeps.
    SetLeastScore(Option<f64>),
    /// Shows proposals down to this score, until the user leaves the image.
    LowerLeastScoreHere(f64),

    /// Loads the network for outlines, after downloading it if need be.
    UseSam,
    /// `None` when the user is not pointing at things to outline.
    SetFocus(Option<Focus>),
    /// Gives objects outlines in the background, and then in one step. It implies `UseSam`.
    OutlineBoxes(BTreeSet<ObjectAddress>, Form),

    Load(Side, LoadRequest),
    /// Loads what the user named when starting the program, which is not a decision to be kept with the dataset.
    LoadAtLaunch(LoadRequest),
    /// Likewise scores as the command line says, on these images.
    ScoreAtLaunch(Box<ScoringArguments>, Scope),
    /// Shows a model that was trained here, and runs it on the whole dataset if told to.
    UseTrained(Arc<Detector>, bool),
    Unload(Side),
    /// Runs the main model on the images that it has not seen.
    Resume,
    PairClasses(ClassMap),
    SetConfidence(f64),
    SetNms(NmsSettings),
    PinNms(Option<NmsSettings>),
    SetRules(Rules),
    /// One step of this description, which never joins another.
    SetThresholds(&'static str, Settings),
    /// A step that joins the last one if it is of the same drag.
    DragThresholds(Settings),
    /// Takes a suspect in an image off the queue for good.
    Dismiss(ImageIndex, Suspicion),
    /// Puts all that were dismissed back on it.
    Undismiss,
    SetScope(Scope),
    /// Has the scores follow the image list, or stop doing so.
    ScoreOnly(Option<Only>),
    AimFor(Aim),
    /// Has the plots show one class, or all.
    FocusOn(Option<ClassIndex>),
    Explain(Option<(ImageIndex, Subject)>),
    ShowGallery(Option<Query>),
    Study(Topic, Arc<Results>),

    SetTrainingSettings(train::Settings),
    /// Whether a run that the user starts goes on from the dataset's model.
    ContinueFromModel(bool),
    KeepTraining(bool),
    StartTraining,
    StopTraining,
    Answer(Answer),
}

pub enum Event {
    /// Another dataset is on show, so that every index is stale. Its labels may be yet to come.
    DatasetReplaced,
    /// Opening has ended, well or not.
    Opened,
    /// An edit was not made, only because the dataset's format cannot hold it.
    Refused(Refusal, Edit),
}

impl Workspace {
    pub fn execute(&mut self, command: WorkspaceCommand) {
        use WorkspaceCommand::*;
        let is_browsing =
            matches!(command, Open(..) | GoTo(_) | Select(_) | CheckImageFiles | FindLookAlikes | LookForChangedPhotos)
                || matches!(
                    command,
                    NotePhotoSize(..) | LoadAtLaunch(_) | FocusOn(_) | Explain(_) | ShowGallery(_) | Study(..)
                )
                || matches!(command, ScoreAtLaunch(..) | ScoreOnly(_) | AimFor(_))
                || matches!(command, OfferPretrained(_) | UsePretrained(_) | SetInterest(_) | UseSam | SetFocus(_));
        let open = &mut self.open;
        open.decisions.notice(!is_browsing);
        let Attention { class, subject, query, aim } = &mut open.analysis.attention;
        match command {
            Open(..) if IS_BROWSER => {}
            Open(path, options, resume_at) => self.open(&path, options, resume_at),
            Show(dataset) => self.set_dataset(dataset),
            AddPhotos(paths) => self.add_photos(paths),
            GoTo(image) => open.go_to(image),
            Select(selection) => open.select(&selection),
            CheckImageFiles => open.checks.include_files(),
            FindLookAlikes => open.checks.include_look_alikes(),
            LookForChangedPhotos => {
                open.photos.look_at_all();
                open.arrivals.look();
            }
            NotePhotoSize(image, size) => open.set_photo_size(image, size),

            Edit(edit) => drop(self.apply(edit, Vec::new())),
            RepeatedEdit(edit) => self.apply_repeated(edit),
            AnnouncedEdit(edit, message) => {
                if self.apply(edit, Vec::new()) {
                    self.messages().info(message);
                }
            }
            RejectingEdit(edit, rejected) => drop(self.apply(edit, rejected)),
            Reject(rejected) => self.reject(rejected),
            AcceptMatches(matches) => self.accept_matches(&matches),
            RejectMatches(matches) => self.reject_matches(matches),
            Unreject => self.unreject(),
            Fix(edit, orphans) => self.fix(edit, orphans),
            Undo => self.undo(),
            Redo => self.redo(),

            OfferPretrained(source) => {
                self.services.sam.offer(source.clone());
                self.services.pretrained.offer(source);
            }
            UsePretrained(uses) => self.services.pretrained.set_answer(uses),
            SetInterest(interest) => open.learning.interest = interest,
            ShowProposals(shown) => open.proposals.hidden = !shown,
            SetLeastScore(score) => open.proposals.fixed_score = score,
            LowerLeastScoreHere(score) => open.proposals.lower_here(score),

            UseSam => self.services.sam.set_answer(true),
            SetFocus(focus) => open.outlining.focus = focus,
            OutlineBoxes(objects, form) => {
                self.services.sam.set_answer(true);
                open.outlining.ask(&open.dataset, objects, form);
            }

            Load(side, request) => open.analysis.slot_mut(side).load(request),
            LoadAtLaunch(request) => open.analysis.main.load(request),
            ScoreAtLaunch(flags, scope) => (open.analysis.flags, open.analysis.scope) = (Some(*flags), scope),
            UseTrained(detector, whole) => open.analysis.use_trained(detector, whole, &open.dataset, open.current),
            Unload(side) => open.analysis.unload(side),
            Resume => open.analysis.main.resume(),
            PairClasses(map) => open.analysis.set_class_map(map, &open.dataset),
            SetConfidence(confidence) => {
                self.judge("Change the confidence", true, |new| new.settings.confidence = confidence)
            }
            SetNms(nms) => self.judge("Change NMS", true, |new| new.settings.nms = nms),
            PinNms(nms) => open.analysis.pin(nms),
            SetRules(rules) => self.judge("Change what counts as a match", true, |new| new.settings.rules = rules),
            SetThresholds(description, settings) => self.judge(description, false, |new| new.settings = settings),
            DragThresholds(settings) => self.judge("Change a threshold", true, |new| new.settings = settings),
            Dismiss(image, suspicion) => self.judge("Not wrong", false, |new| {
                Arc::make_mut(&mut new.not_wrong).entry(image).or_default().push(suspicion)
            }),
            Undismiss => self.judge("Bring back the suspects", false, |new| new.not_wrong = Arc::default()),
            ScoreOnly(only) => open.analysis.scope.only = only,
            AimFor(new) => *aim = Some(new),
            SetScope(scope) => open.analysis.scope = scope,
            FocusOn(new) => *class = new,
            Explain(new) => *subject = new,
            ShowGallery(new) => *query = new,
            Study(topic, results) => open.analysis.start_study(topic, &results, &self.services.jobs),

            SetTrainingSettings(settings) => open.training.settings = settings,
            ContinueFromModel(continues) => open.training.continues = continues,
            KeepTraining(keeps) => open.training.set_keep_training(keeps),
            StartTraining => open.training.start(),
            StopTraining => open.training.stop(),
            Answer(answer) => open.training.answer(answer),
        }
    }
}
