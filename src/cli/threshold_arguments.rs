//! The NMS and threshold flags.
