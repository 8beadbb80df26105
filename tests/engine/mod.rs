//! The built-in engine, driven through the real binary.

#[cfg(unix)]
mod backends;
mod configuration;
mod crashes;
mod expressions;
mod files;
mod formats;
mod histories;
mod lifecycle;
mod modules;
#[cfg(all(unix, feature = "plugins"))]
mod plugins;
mod project;
mod properties;
mod refusals;
#[cfg(all(unix, feature = "plugins"))]
mod roots;
mod runs;
mod saved_plans;
mod secrets;
mod site;
mod state;
