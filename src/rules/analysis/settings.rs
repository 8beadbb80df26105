//! Judges a changed object against the settings that the catalogue says can get worse.
