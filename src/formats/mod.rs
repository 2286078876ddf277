//! Label files: a module per format, behind one trait.
