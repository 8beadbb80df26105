//! The blocks that the files of one folder declare.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::block::{Argument, Arguments, Block, BlockId, Mistake, SourceFile, Span};
use super::files::{self, Files, SourceError};
use crate::address::{Address, Mode, Pattern, PatternSet};
use crate::lang::Expr;

/// Whose rules choose the files: Terraform ignores `x.tofu`, and OpenTofu reads it instead of `x.tf`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dialect {
    Terraform,
    OpenTofu,
}

/// A block after any overrides, whose arguments may therefore be in other files.
struct Declaration {
    span: Span,
    arguments: Arguments,
}

#[derive(Default)]
pub struct Module {
    pub folder: PathBuf,
    pub files: Vec<Arc<SourceFile>>,
    blocks: BTreeMap<BlockId, Declaration>,
    /// The `moved`, `removed` and `import` blocks.
    statements: Vec<Block>,
    /// What the statements name, and for each pattern its statement's position.
    named: (PatternSet, Vec<usize>),
    /// The entries of `required_providers`, by local name.
    pub requirements: BTreeMap<String, Expr>,
    /// An empty `backend "s3" {}` does not count: that is how a module makes room for Terragrunt's.
    pub has_backend: bool,
    /// The `terraform` blocks, those of override files last.
    pub settings: Vec<Block>,
    /// The `check` blocks. Their data sources are among the module's blocks too.
    pub checks: Vec<Block>,
    /// The blocks of any other type, and those with the wrong number of labels.
    pub others: Vec<Block>,
    pub mistakes: Vec<Mistake>,
}

impl Module {
    pub fn load(files: &dyn Files, folder: &Path, dialect: Dialect) -> Result<Self, SourceError> {
        let names = files::list(files, folder)?;
        let mut chosen: Vec<_> = names.iter().filter(|name| dialect.reads(name, &names)).collect();
        chosen.sort_by_key(|name| is_override(name));
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        for name in chosen {
            let file = files::read_source(files, &folder.join(name))?;
            let document = files::parse_source(&file)?;
            module.files.push(file);
            module.mistakes.extend(document.mistakes);
            for (name, stray) in document.values {
                module.note(stray.span, format!("`{name}` stands outside any block"));
            }
            for block in document.blocks {
                module.add(block);
            }
        }
        module.named = named_by(&module.statements);
        Ok(module)
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.statements.is_empty()
    }

    pub fn blocks(&self) -> impl Iterator<Item = &BlockId> {
        self.blocks.keys()
    }

    /// `None` if the block is not declared.
    pub fn span(&self, block: &BlockId) -> Option<&Span> {
        self.blocks.get(block).map(|declared| &declared.span)
    }

    pub fn written(&self, block: &BlockId, name: &str) -> Option<&Argument> {
        self.blocks.get(block)?.arguments.get(name)
    }

    pub fn argument(&self, block: &BlockId, name: &str) -> Option<&Expr> {
        self.written(block, name).map(|argument| &argument.expr)
    }

    pub fn arguments(&self, block: &BlockId) -> impl Iterator<Item = (&str, &Argument)> {
        let arguments = self.blocks.get(block).into_iter().flat_map(|declared| &declared.arguments);
        arguments.map(|(name, argument)| (name.as_str(), argument))
    }

    /// The arguments of a block that are plain strings. Heredocs are left out: their line ends vary with the checkout.
    pub fn strings(&self, block: &BlockId) -> impl Iterator<Item = (&str, &str)> {
        let strings = self.arguments(block).filter_map(|(name, argument)| Some((name, argument.expr.as_str()?)));
        strings.filter(|(_, text)| !text.contains('\n'))
    }

    /// The `provider` blocks of one provider, whatever their alias.
    pub fn configurations_of(&self, provider: &str) -> impl Iterator<Item = &BlockId> {
        let from_first = self.blocks.range(BlockId::Provider { name: provider.to_owned(), alias: None }..);
        let blocks = from_first.map(|(block, _)| block);
        blocks.take_while(move |block| matches!(block, BlockId::Provider { name, .. } if name == provider))
    }

    pub fn configures_a_provider(&self) -> bool {
        self.blocks.iter().any(|(id, block)| matches!(id, BlockId::Provider { .. }) && !block.arguments.is_empty())
    }

    pub fn calls(&self) -> impl Iterator<Item = &str> {
        self.blocks().filter_map(|block| if let BlockId::Call(name) = block { Some(name.as_str()) } else { None })
    }

    /// The folder of the module that a call names by a relative path.
    pub fn called_folder(&self, call: &str) -> Option<PathBuf> {
        let source = self.argument(&BlockId::Call(call.to_owned()), "source")?.as_str()?.replace('\\', "/");
        let is_local = source.starts_with("./") || source.starts_with("../") || source == "..";
        is_local.then(|| files::normalize(&self.folder.join(source)))
    }

    /// The `moved`, `removed` and `import` blocks.
    pub fn statements(&self) -> &[Block] {
        &self.statements
    }

    /// The statements that name `address`, as seen from this module, or something around it.
    pub(super) fn statements_on(&self, address: &Address) -> impl Iterator<Item = &Block> + use<'_> {
        let (patterns, owners) = &self.named;
        patterns.covering(address).into_iter().filter_map(|pattern| self.statements.get(*owners.get(pattern)?))
    }

    pub(super) fn has_statements(&self) -> bool {
        !self.statements.is_empty()
    }

    fn add(&mut self, block: Block) {
        let resource = |mode, type_name: &String, name: &String| BlockId::Resource {
            mode,
            type_name: type_name.clone(),
            name: name.clone(),
        };
        let id = match (block.kind.as_str(), block.labels.as_slice()) {
            ("resource", [type_name, name]) => resource(Mode::Managed, type_name, name),
            ("data", [type_name, name]) => resource(Mode::Data, type_name, name),
            ("ephemeral", [type_name, name]) => resource(Mode::Ephemeral, type_name, name),
            ("module", [name]) => BlockId::Call(name.clone()),
            ("output", [name]) => BlockId::Output(name.clone()),
            ("variable", [name]) => BlockId::Variable(name.clone()),
            ("provider", [name]) => {
                let alias = block.argument("alias").and_then(Expr::as_str);
                BlockId::Provider { name: name.clone(), alias: alias.map(str::to_owned) }
            }
            ("locals", []) => {
                for (name, value) in block.arguments {
                    self.declare(BlockId::Local(name), value.span.clone(), [("value".to_owned(), value)].into());
                }
                return;
            }
            ("check", [_]) => {
                let scoped = block.arguments.get("data").into_iter().flat_map(|data| &data.blocks);
                scoped.for_each(|data_source| self.add(data_source.clone()));
                return self.checks.push(block);
            }
            ("terraform", []) => return self.add_settings(block),
            ("moved" | "removed" | "import", []) => return self.statements.push(block),
            _ => return self.others.push(block),
        };
        self.declare(id, block.span, block.arguments);
    }

    fn add_settings(&mut self, settings: Block) {
        let entries = |name| settings.argument(name).into_iter().flat_map(Expr::bodies).flat_map(Expr::entries);
        for (name, requirement) in entries("required_providers") {
            self.requirements.insert(name.to_owned(), requirement.clone());
        }
        self.has_backend |= entries("backend").chain(entries("cloud")).next().is_some();
        self.settings.push(settings);
    }

    fn note(&mut self, span: Span, reason: String) {
        self.mistakes.push(Mistake { span, reason });
    }

    /// A block that is declared again, in an override file, replaces the arguments that it names.
    fn declare(&mut self, id: BlockId, span: Span, mut arguments: Arguments) {
        let may_be_new = matches!(id, BlockId::Provider { alias: None, .. });
        match (self.span(&id), span.is_override()) {
            (Some(first), false) => self.note(span.clone(), format!("{id} is declared already, at {first}")),
            (None, true) if !may_be_new => self.note(span.clone(), format!("no other file declares {id} to override")),
            _ => {}
        }
        let declared = self.blocks.entry(id).or_insert_with(|| Declaration { span, arguments: Arguments::new() });
        if let (Some(old), Some(new)) = (declared.arguments.get("lifecycle"), arguments.get_mut("lifecycle")) {
            new.expr = merged_lifecycle(&old.expr, &new.expr);
            new.blocks.splice(..0, old.blocks.iter().cloned());
        }
        declared.arguments.extend(arguments);
    }
}

/// Of all nested blocks, only this one is overridden argument by argument.
fn merged_lifecycle(old: &Expr, new: &Expr) -> Expr {
    let merged: BTreeMap<_, _> = [old, new].into_iter().flat_map(Expr::bodies).flat_map(Expr::entries).collect();
    let arguments = merged.into_iter().map(|(name, value)| (Expr::text(name), value.clone()));
    Expr::List(vec![Expr::Object(arguments.collect())])
}

fn named_by(statements: &[Block]) -> (PatternSet, Vec<usize>) {
    let mut patterns = Vec::new();
    let mut owners = Vec::new();
    for (position, statement) in statements.iter().enumerate() {
        for name in ["from", "to"] {
            let Some(address) = statement.argument(name).and_then(Expr::as_address) else { continue };
            if let Ok(pattern) = address.parse::<Pattern>() {
                patterns.push(pattern);
                owners.push(position);
            }
        }
    }
    (PatternSet::new(patterns), owners)
}

impl Dialect {
    /// The host of a provider or a module whose source names none.
    pub fn registry(self) -> &'static str {
        match self {
            Self::Terraform => "registry.terraform.io",
            Self::OpenTofu => "registry.opentofu.org",
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::OpenTofu => "tofu",
        }
    }

    fn reads(self, name: &str, sorted_names: &[String]) -> bool {
        let Some((stem, language, json)) = split_name(name) else { return false };
        let has_tofu_file = || sorted_names.binary_search(&format!("{stem}.tofu{json}")).is_ok();
        match self {
            Self::Terraform => language == "tf",
            Self::OpenTofu => language == "tofu" || !has_tofu_file(),
        }
    }
}

pub fn is_module_file(name: &str) -> bool {
    split_name(name).is_some()
}

pub(super) fn is_override(name: &str) -> bool {
    split_name(name).is_some_and(|(stem, ..)| stem == "override" || stem.ends_with("_override"))
}

/// `main.tf.json` is `main`, `tf` and `.json`. Hidden files are no sources.
fn split_name(name: &str) -> Option<(&str, &str, &str)> {
    let (rest, json) = name.strip_suffix(".json").map_or((name, ""), |rest| (rest, ".json"));
    let (stem, language) = rest.rsplit_once('.')?;
    (matches!(language, "tf" | "tofu") && !name.starts_with('.')).then_some((stem, language, json))
}
