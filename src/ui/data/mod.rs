//! Saving and exporting, as the user sees them.
