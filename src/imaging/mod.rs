//! Decoding images upright, resizing them, and keeping them in memory.
