//! The edges that references make. Resolving them is also where a reference to nothing is found.

use super::{Graph, Node, NodeId};
use crate::engine::config::{Condition, ModuleId, ROOT, Trigger};
use crate::lang::error::{At, Result, error, suggestion};
use crate::lang::syntax::{Expr, Reference, Symbol};

impl<'a> Graph<'a> {
    pub(super) fn add_references(&mut self) -> Result<()> {
        for import in &self.config.root().imports {
            let declared = self.node_of(&import.to).filter(|id| self.resource(*id).is_some());
            let undeclared =
                || error!("{}: {} is not declared; add the resource first", import.location.label("import"), import.to);
            self.imports.entry(declared.ok_or_else(undeclared)?).or_default().push(import);
        }
        for id in 0..self.dag.len() {
            let mut exprs = self.exprs(id);
            exprs.extend(self.imports_of(id).iter().flat_map(|&import| import.exprs()).map(|expr| (ROOT, expr)));
            for (module, expr) in exprs {
                for reference in expr.references() {
                    let source = self.resolve(module, reference).at_with(|| self.label(id))?;
                    // A validation is about its own variable.
                    let is_own_variable = source == Some(id) && matches!(self.dag.node(id), Node::Variable(..));
                    if let Some(source) = source.filter(|_| !is_own_variable) {
                        self.dag.order(source, id);
                    }
                }
            }
        }
        Ok(())
    }

    /// Every expression of a node, with the module in which its names are looked up.
    pub fn exprs(&self, id: NodeId) -> Vec<(ModuleId, &'a Expr)> {
        let config = self.config;
        let body = |module: ModuleId| &config.modules[module].body;
        let within = |module: ModuleId| move |expr: &'a Expr| (module, expr);
        match *self.dag.node(id) {
            Node::Open(module) => (config.call_of(module).into_iter())
                .flat_map(|(parent, call)| {
                    call.repetition.expr().into_iter().chain(&call.depends_on).map(within(parent))
                })
                .collect(),
            Node::Variable(module, at) => {
                let variable = &body(module).variables[at];
                let input =
                    config.call_of(module).and_then(|(parent, call)| Some((parent, call.inputs.get(&variable.name)?)));
                Condition::exprs(&variable.validations).map(within(module)).chain(input).collect()
            }
            Node::Local(module, at) => vec![(module, &body(module).locals[at].value)],
            Node::Output(module, at) => {
                let output = &body(module).outputs[at];
                let conditions = Condition::exprs(&output.preconditions);
                conditions.chain(&output.depends_on).chain([&output.value]).map(within(module)).collect()
            }
            Node::Resource(module, at) => {
                let resource = &body(module).resources[at];
                (resource.body.exprs())
                    .chain(resource.repetition.expr())
                    .chain(&resource.depends_on)
                    .chain(resource.provisioners.iter().flat_map(|provisioner| provisioner.body.exprs()))
                    .chain(&resource.lifecycle.replace_triggered_by)
                    .chain(Condition::exprs(&resource.lifecycle.preconditions))
                    .chain(Condition::exprs(&resource.lifecycle.postconditions))
                    .map(within(module))
                    .collect()
            }
            Node::Provider(module, at) => body(module).providers[at].body.exprs().map(within(module)).collect(),
            Node::Check(module, at) => {
                Condition::exprs(&body(module).checks[at].assertions).map(within(module)).collect()
            }
            Node::Action(module, at) => {
                let action = &body(module).actions[at];
                action.body.exprs().chain(action.repetition.expr()).map(within(module)).collect()
            }
            Node::Triggers(module, at) => {
                let triggers = &body(module).resources[at].lifecycle.action_triggers;
                triggers.iter().flat_map(Trigger::exprs).map(within(module)).collect()
            }
            Node::Close(_) | Node::Orphan(_) => Vec::new(),
        }
    }

    /// The node that gives a reference its value; `None` for names such as `count.index`.
    pub fn resolve(&self, module: ModuleId, reference: Reference<'_>) -> Result<Option<NodeId>> {
        let (called, symbol) = (&self.config.modules[module], reference.symbol);
        let position = || {
            called.body.positions.get(symbol).copied().ok_or_else(|| {
                let mut declared: Vec<String> = called.body.positions.keys().map(Symbol::to_string).collect();
                declared.sort();
                error!(
                    "{symbol} is not declared{}",
                    suggestion(&symbol.to_string(), declared.iter().map(String::as_str))
                )
            })
        };
        let node = match symbol {
            Symbol::Variable(_) => Node::Variable(module, position()?),
            Symbol::Local(_) => Node::Local(module, position()?),
            Symbol::Resource(..) => Node::Resource(module, position()?),
            Symbol::Module(name) => {
                let output = reference.member(called.body.calls[position()?].repetition.is_repeated());
                self.output_or_whole(called.children[name], output).at(symbol)?
            }
            _ => return Ok(None),
        };
        Ok(self.ids.get(&node).copied())
    }

    fn output_or_whole(&self, module: ModuleId, output: Option<String>) -> Result<Node> {
        let (Some(name), body) = (output, &self.config.modules[module].body) else { return Ok(Node::Close(module)) };
        body.output_position(&name).map(|at| Node::Output(module, at)).ok_or_else(|| {
            error!("it has no output `{name}`{}", suggestion(&name, body.outputs.iter().map(|it| it.name.as_str())))
        })
    }
}
