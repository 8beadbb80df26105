//! Receipts: proof of what was reviewed.
