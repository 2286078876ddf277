//! Pictures and pages made without a display.
