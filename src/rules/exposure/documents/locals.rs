//! Finds the documents behind a local, which the plan's `configuration` leaves out.

use std::collections::{HashMap, HashSet};

use super::is_document;
use crate::address::{Address, ModulePath};
use crate::plan::{Action, Change, ConfigModule, Plan};
use crate::rules::exposure::references::{Source, sources_of};

/// For each module, the one pending document that can only be reached through the one local that policies name.
pub struct Locals(HashMap<ModulePath, Address>);

impl Locals {
    pub fn new(plan: &Plan<'_>, readers: &[(&Change<'_>, &'static str)]) -> Self {
        let mut locals: HashMap<ModulePath, HashSet<String>> = HashMap::new();
        let mut documents: HashMap<&ModulePath, HashSet<Address>> = HashMap::new();
        let mut attributes: Vec<(&Address, &str)> =
            readers.iter().map(|(change, name)| (&change.address, *name)).collect();
        for change in plan.changes.iter().filter(|change| change.action == Action::Read && is_document(&change.address))
        {
            documents.entry(&change.address.module).or_default().insert(change.address.resource());
            attributes.push((&change.address, "source_policy_documents"));
            attributes.push((&change.address, "override_policy_documents"));
        }
        for (address, attribute) in attributes {
            add_locals(&sources_of(plan, address, attribute).unwrap_or_default(), &mut locals);
        }
        let mut behind_local = HashMap::new();
        for (module, _) in locals.into_iter().filter(|(_, names)| names.len() == 1) {
            let Some(configuration) = plan.configuration.module(module.names()) else { continue };
            let named = documents_named_in(configuration);
            let pending = documents.get(&module).into_iter().flatten();
            let unnamed: Vec<_> = pending.filter(|document| !named.contains(document.name.as_str())).collect();
            if let [only] = unnamed[..] {
                behind_local.insert(module, only.clone());
            }
        }
        Self(behind_local)
    }

    /// The document that a local of `module` gives to a policy, if that can be told.
    pub fn document(&self, module: &ModulePath) -> Option<&Address> {
        self.0.get(module)
    }
}

fn add_locals(sources: &[Source<'_>], locals: &mut HashMap<ModulePath, HashSet<String>>) {
    for source in sources {
        match source {
            Source::Local { module, name } => {
                locals.entry(module.clone()).or_default().insert(name.clone());
            }
            Source::Passed { sources, .. } => add_locals(sources, locals),
            _ => {}
        }
    }
}

/// The names of the documents that some recorded expression of the module refers to.
fn documents_named_in<'a>(module: &ConfigModule<'a>) -> HashSet<&'a str> {
    let of_resources = module.resources.iter().flat_map(|block| [block.expressions, block.meta_arguments().for_each]);
    let of_calls = module.module_calls.iter().flat_map(|(_, call)| [call.expressions, call.for_each_expression]);
    let of_outputs = module.outputs.iter().map(|(_, output)| output.expression);
    let texts = of_resources.chain(of_calls).chain(of_outputs).filter_map(|expressions| expressions.json());
    let references = texts.flat_map(|json| json.split("\"data.").skip(1));
    references.filter_map(|reference| reference.split(['.', '[', '"']).nth(1)).collect()
}
