//! What can be said of a configuration with no state and no variables.

use std::path::Path;

use super::config::{Call, CalledModule, Config, Resource};
use super::evaluate::{Evaluator, Files};
use super::graph::{Graph, Node, Schedule};
use super::moves::Moves;
use super::old::{Providers, Role, Root};
use super::state::State;
use super::target::Target;
use crate::lang::error::{At, Result, combined, fail, suggestion};
use crate::lang::syntax::Symbol;
use crate::lang::value::{PathStep, Value};

/// Checks the blocks, then evaluates everything with unknown variables.
pub fn validate(dir: &Path, root: Option<&Path>) -> Result<()> {
    let (config, providers) = (Config::load(dir)?, Providers::built_in(Root::new(dir, root)?));
    check_blocks(&config, &providers)?;
    let (moves, graph) = (Moves::new(&config)?, Graph::build(&config, &State::default())?);
    let variables = config.root().variables.iter().map(|variable| (variable.name.clone(), Value::unknown())).collect();
    let mut evaluator =
        Evaluator::new(&config, &variables, Files::new(&config, &providers.root, Default::default()), true);
    let (mut schedule, mut errors) = (Schedule::new(&graph.dag), Vec::new());
    while let Some(id) = schedule.take() {
        let outcome = match (graph.dag.node(id), graph.resource(id)) {
            (Node::Resource(module, _), Some(resource)) => evaluator.expand(*module, resource).and_then(|expanded| {
                let mut values = Vec::new();
                for instance in &expanded.instances {
                    let kind = providers.type_of(&instance.address)?;
                    let own = kind.schema.object(|_| Value::unknown());
                    (moves.check_declared(&instance.address))
                        .and_then(|()| evaluator.check_preconditions(resource, instance))
                        .and_then(|()| evaluator.arguments(resource, instance, kind))
                        .and_then(|_| evaluator.check_postconditions(resource, instance, &own))
                        .at(&instance.address)?;
                    values.push(own);
                }
                evaluator.publish(resource, &expanded, values);
                Ok(())
            }),
            (node, _) => evaluator.evaluate(node),
        };
        outcome.map_or_else(|error| errors.push(error.0), |()| schedule.complete(id));
    }
    if errors.is_empty() { Ok(()) } else { Err(combined(&errors)) }
}

/// Checks each resource against its schema, each call against its module, and each `removed` against what is declared.
pub fn check_blocks(config: &Config, providers: &Providers) -> Result<()> {
    let mut outcomes = Vec::new();
    for (id, module) in config.modules.iter().enumerate() {
        for resource in &module.body.resources {
            outcomes.extend(check_resource(module, resource, providers).at(module.address_of(resource)).err());
        }
        if let Some((_, call)) = config.call_of(id) {
            outcomes.extend(check_inputs(module, call).at(&module.path).err());
        }
        for removed in &module.body.removed {
            outcomes.extend(check_removed(config, &removed.from.within(&module.path)).err());
        }
    }
    let errors: Vec<String> = outcomes.into_iter().map(|error| error.0).collect();
    if errors.is_empty() { Ok(()) } else { Err(combined(&errors)) }
}

fn check_resource(module: &CalledModule, resource: &Resource, providers: &Providers) -> Result<()> {
    let schema = providers.type_of(&module.address_of(resource))?.schema;
    for (name, _) in &resource.body.arguments {
        if schema.attribute(name)?.role == Role::Computed {
            fail!("`{name}` is computed by the provider and cannot be set");
        }
    }
    if let Some(missing) =
        schema.attributes.iter().find(|it| it.role == Role::Required && resource.body.argument(it.name).is_none())
    {
        fail!("`{}` is required", missing.name);
    }
    for path in &resource.lifecycle.ignore_changes {
        if let Some(PathStep::Name(name)) = path.first() {
            schema.attribute(name).at("ignore_changes")?;
        }
    }
    Ok(())
}

fn check_inputs(module: &CalledModule, call: &Call) -> Result<()> {
    let variables = &module.body.variables;
    if let Some(name) =
        call.inputs.keys().find(|name| !module.body.positions.contains_key(&Symbol::Variable((*name).clone())))
    {
        fail!("the module has no variable `{name}`{}", suggestion(name, variables.iter().map(|it| it.name.as_str())));
    }
    match variables.iter().find(|variable| variable.default.is_none() && !call.inputs.contains_key(&variable.name)) {
        Some(missing) => fail!("`inputs` must set `{}`, which has no default", missing.name),
        None => Ok(()),
    }
}

fn check_removed(config: &Config, from: &Target) -> Result<()> {
    let declared = match from {
        Target::Module(path) => config.module_at(path).is_some(),
        Target::Resource(address) => config.resource_at(address).is_some(),
    };
    if declared {
        fail!("{from} is listed under `removed` and is still declared; delete its block");
    }
    Ok(())
}
