//! Finds the objects that a resource names, and what the plan does to them.
