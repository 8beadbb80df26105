//! The values of a plan.

mod secrets;
