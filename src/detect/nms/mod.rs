//! Non-maximum suppression, with a fate for every candidate.
