//! A gate.
