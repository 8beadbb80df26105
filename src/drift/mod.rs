//! Drift between the state and the real objects.
