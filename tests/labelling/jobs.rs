use std::sync::mpsc;

use lookonce::dataset::{Dataset, Edit, Object};
use lookonce::workspace::{Jobs, Workspace, WorkspaceCommand};
use lookonce::{Error, Result};

#[test]
fn a_panic_in_a_job_becomes_an_error_that_names_it() {
    let job = Jobs::new(|_| ()).spawn("Counting", |_| -> Result<()> { panic!("out of fingers") });
    assert_eq!(job.wait(), Err(Error::invalid("Counting stopped on an internal error: out of fingers")));
}

#[test]
fn dropping_a_job_cancels_it() {
    let ((go, wait), (report, outcome)) = (mpsc::channel(), mpsc::channel());
    drop(Jobs::new(|_| ()).spawn("Waiting", move |progress| Ok(report.send(wait.recv().map(|()| progress.check())))));
    go.send(()).unwrap();
    assert_eq!(outcome.recv(), Ok(Ok(Err(Error::Cancelled))));
}

#[test]
fn history_forgets_its_oldest_steps() {
    let mut workspace = Workspace::new(Jobs::new(|_| ()), Default::default());
    workspace.set_dataset(Dataset { images: vec![Default::default()], ..Dataset::default() });
    for class in 0..2_010 {
        workspace.execute(WorkspaceCommand::Edit(Edit::objects("Relabel", workspace.dataset(), 0, |objects| {
            *objects = vec![Object { class, ..Object::default() }]
        })));
    }
    while workspace.history().next_undo().is_some() {
        workspace.execute(WorkspaceCommand::Undo);
    }
    assert_eq!(workspace.dataset().images[0].objects[0].class, 9);
}
