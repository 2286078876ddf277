//! Loading and running models.
