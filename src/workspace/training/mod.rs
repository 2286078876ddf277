//! Training in the background while the user goes on working.
