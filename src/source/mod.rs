//! Terraform source files: blocks, their places and their edits.
