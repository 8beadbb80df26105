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

#[test]
#[cfg(not(feature = "plugins"))]
fn a_build_without_plugins_refuses_a_provider() {
    let folder = crate::support::Folder::new();
    folder.write("main.tf", "resource \"null_resource\" \"a\" {}");
    folder.run(&["plan"]).exits(1).says("built without the `plugins` feature");
}
