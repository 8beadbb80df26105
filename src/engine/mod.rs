//! The built-in plan and apply engine.
