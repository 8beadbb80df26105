//! What can be said of a configuration with no state and no variables.

use std::path::Path;

use super::config::{ActionAddress, Body, Call, CalledModule, Config, Location, ModuleId, Provisioner, Resource};
use super::evaluate::{Evaluator, Files, LOCAL_EXEC, is_known_at_destroy, nested_bodies};
use super::graph::{Graph, Node, NodeId, Schedule, provider_for};
use super::moves::Moves;
use super::provider::{Block, Member, Providers, Role, Root, SchemaKind};
use super::state::State;
use super::target::Target;
use crate::config::{Argument, Arguments};
use crate::lang::error::{At, Result, combined, fail, suggestion};
use crate::lang::syntax::Symbol;
use crate::lang::value::PathStep;
use crate::lang::{Edition, Expr, Type, Value};

/// Checks the blocks, then evaluates everything with unknown variables.
pub fn validate(dir: &Path, root: Option<&Path>) -> Result<()> {
    let config = Config::load(dir)?;
    let providers = Providers::new(Root::new(dir, root)?, config.dialect)?;
    let mut outcome = check_blocks(&config, &providers).and_then(|()| evaluate_all(&config, &providers));
    if let Err(error) = &mut outcome {
        providers.conclude_with(error);
    }
    outcome
}

fn evaluate_all(config: &Config, providers: &Providers) -> Result<()> {
    let (moves, graph) = (Moves::new(config)?, Graph::build(config, &State::default())?);
    let variables = config.root().variables.iter().map(|variable| (variable.name.clone(), Value::unknown())).collect();
    let files = Files::new(config, &providers.root, Default::default());
    let mut evaluator = Evaluator::new(&graph, providers, &variables, files, true);
    let (mut schedule, mut errors) = (Schedule::new(&graph.dag), Vec::new());
    while let Some(id) = schedule.take() {
        let outcome = match (graph.dag.node(id), graph.resource(id)) {
            (Node::Resource(module, _), Some(resource)) => {
                evaluate_resource(&mut evaluator, &moves, id, *module, resource)
            }
            _ => evaluator.evaluate(id),
        };
        match outcome {
            Ok(()) => schedule.complete(id),
            Err(error) => errors.push(error.0),
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(combined(&errors)) }
}

fn evaluate_resource(
    evaluator: &mut Evaluator<'_>,
    moves: &Moves<'_>,
    id: NodeId,
    module: ModuleId,
    resource: &Resource,
) -> Result<()> {
    let (expanded, kind) = (evaluator.expand(module, resource)?, evaluator.type_of(id, module, resource)?);
    let own = kind.schema.block.object(|_, member| match kind.edition() {
        Edition::Terraform => Value::unknown_of(member.kind()),
        Edition::MainJson => Value::unknown(),
    });
    for instance in &expanded.instances {
        let mut check = || {
            moves.check_declared(&instance.address)?;
            evaluator.check_preconditions(resource, instance)?;
            kind.validate(&evaluator.arguments(resource, instance, &kind)?)?;
            evaluator.check_postconditions(resource, instance, &own)
        };
        check().at(resource.location.label(&instance.address))?;
    }
    evaluator.publish(resource, &expanded, vec![own; expanded.instances.len()]);
    Ok(())
}

/// Checks each resource against its schema, each call against its module, and each `removed` against what is declared.
pub fn check_blocks(config: &Config, providers: &Providers) -> Result<()> {
    let mut outcomes = Vec::new();
    for (id, module) in config.modules.iter().enumerate() {
        for resource in &module.body.resources {
            let provider = provider_for(config, id, resource);
            // A provider that cannot be started is one error, however many resources it has.
            if let Ok(Some(address)) = &provider {
                providers.configuration(address)?.provider.schema(SchemaKind::Provider, "")?;
            }
            let address = module.address_of(resource);
            let kind = provider.and_then(|provider| providers.type_of(&address, provider.as_ref()));
            let checked = kind.and_then(|kind| check_resource(resource, &kind.schema.block));
            outcomes.extend(checked.at_with(|| resource.location.label(&address)).err());
        }
        for action in &module.body.actions {
            let provider = provider_for(config, id, action);
            let kind = provider.and_then(|provider| providers.action_type(&action.type_name, provider.as_ref()));
            let checked = kind.and_then(|kind| check_resource(action, &kind.schema.block));
            outcomes.extend(checked.at(action.location.label(ActionAddress(module.address_of(action)))).err());
        }
        if let Some((_, call)) = config.call_of(id) {
            outcomes.extend(check_inputs(module, call).at(call.location.label(&module.path)).err());
        }
        for removed in &module.body.removed {
            outcomes.extend(check_removed(config, &removed.from.within(&module.path)).err());
            outcomes.extend(removed.provisioners.iter().try_for_each(check_provisioner).at(&removed.from).err());
        }
    }
    let errors: Vec<String> = outcomes.into_iter().map(|error| error.0).collect();
    if errors.is_empty() { Ok(()) } else { Err(combined(&errors)) }
}

fn check_resource(resource: &Resource, block: &Block) -> Result<()> {
    check_body(&resource.type_name, &resource.body, block)?;
    for name in resource.lifecycle.ignore_changes.iter().filter_map(|path| path.first().and_then(PathStep::as_name)) {
        block.member(&resource.type_name, name).at("ignore_changes")?;
    }
    resource.provisioners.iter().try_for_each(check_provisioner)
}

fn check_provisioner(provisioner: &Provisioner) -> Result<()> {
    let label = provisioner.location.beside(&LOCAL_EXEC.name);
    check_body(&LOCAL_EXEC.name, &provisioner.body, &LOCAL_EXEC.block).at(&label)?;
    let mut references = provisioner.body.exprs().flat_map(Expr::references);
    match references.find(|reference| provisioner.at_destroy && !is_known_at_destroy(reference.symbol)) {
        Some(gone) => fail!("{label}: at destroy only self, count.index and each.key can be used, not {}", gone.symbol),
        None => Ok(()),
    }
}

fn check_body(owner: &str, body: &Body, block: &Block) -> Result<()> {
    if !body.written.is_empty() {
        return check_written(owner, &body.written, block);
    }
    check_names(owner, body.arguments.iter().map(|(name, _)| name), block)
}

fn check_names<'n>(owner: &str, names: impl Iterator<Item = &'n String> + Clone, block: &Block) -> Result<()> {
    for name in names.clone() {
        if block.member(owner, name)?.role() == Role::Computed {
            fail!("`{name}` is computed by the provider and cannot be set");
        }
    }
    let is_missing = |name: &String| names.clone().all(|given| given != name);
    match block.members().find(|(name, member)| member.role() == Role::Required && is_missing(name)) {
        Some((name, _)) => fail!("`{name}` is required"),
        None => Ok(()),
    }
}

/// Looks into nested blocks too, which a `dynamic` block may never be evaluated for.
fn check_written(owner: &str, written: &Arguments, block: &Block) -> Result<()> {
    check_names(owner, written.keys(), block)?;
    for (name, argument) in written {
        let label = || Location(Some(argument.span.clone())).beside(name);
        let bodies = nested_bodies(&[written], name);
        match block.member(owner, name)? {
            Member::Blocks(_) if argument.blocks.is_empty() && !is_json(argument) => {
                fail!("{}: it is a block, so write `{name} {{` without `=`", label())
            }
            Member::Blocks(nested) => {
                bodies.iter().try_for_each(|body| check_written("the block", body, &nested.block)).at(label())?
            }
            Member::Attribute(attribute) if attribute.nested.is_some() && !bodies.is_empty() => {
                fail!("{}: it is an argument, so write `{name} =`", label())
            }
            Member::Attribute(attribute) => check_blocks_for_attribute(&bodies, &attribute.kind).at(label())?,
        }
    }
    Ok(())
}

/// The JSON syntax writes blocks as values.
fn is_json(argument: &Argument) -> bool {
    argument.span.file.path.extension().is_some_and(|extension| extension == "json")
}

/// A list or a set of objects may be written as blocks.
fn check_blocks_for_attribute(bodies: &[&Arguments], kind: &Type) -> Result<()> {
    let member = match kind {
        _ if bodies.is_empty() => return Ok(()),
        Type::List(member) | Type::Set(member) => member,
        _ => &Type::Any,
    };
    let Type::Object(attributes) = member else { fail!("it is an argument, so write it with `=`") };
    for name in bodies.iter().flat_map(|body| body.keys()) {
        let Some(attribute) = attributes.get(name) else {
            fail!("the block has no attribute `{name}`{}", suggestion(name, attributes.keys().map(String::as_str)))
        };
        check_blocks_for_attribute(&nested_bodies(bodies, name), &attribute.kind).at(name)?;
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
    let setter = if call.location.0.is_some() { "the call" } else { "`inputs`" };
    match variables.iter().find(|variable| variable.default.is_none() && !call.inputs.contains_key(&variable.name)) {
        Some(missing) => fail!("{setter} must set `{}`, which has no default", missing.name),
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
