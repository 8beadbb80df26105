//! The blocks that the files of one folder declare.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::block::{Argument, Block, BlockId};
use super::expr::Expr;
use super::files::{self, Files, SourceError};
use crate::address::Mode;

/// Whose rules choose the files: Terraform ignores `x.tofu`, and OpenTofu reads it instead of `x.tf`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dialect {
    Terraform,
    OpenTofu,
}

/// An argument and the file that it is written in, which an override makes differ from its block's.
pub(super) struct Placed {
    pub file: Arc<Path>,
    pub argument: Argument,
}

pub(super) struct Declaration {
    pub file: Arc<Path>,
    pub line: usize,
    pub arguments: BTreeMap<String, Placed>,
}

impl Declaration {
    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.arguments.get(name).map(|placed| &placed.argument.expr)
    }
}

/// A `moved`, `removed` or `import` block.
pub(super) struct Statement {
    pub file: Arc<Path>,
    pub block: Block,
}

#[derive(Default)]
pub struct Module {
    pub(super) folder: PathBuf,
    pub(super) blocks: BTreeMap<BlockId, Declaration>,
    pub(super) statements: Vec<Statement>,
    /// The entries of `required_providers`, by local name.
    pub(super) requirements: BTreeMap<String, Expr>,
}

impl Module {
    pub fn load(files: &dyn Files, folder: &Path, dialect: Dialect) -> Result<Self, SourceError> {
        let names = files::list(files, folder)?;
        let mut chosen: Vec<_> = names.iter().filter(|name| dialect.reads(name, &names)).collect();
        chosen.sort_by_key(|name| is_override(name));
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        for name in chosen {
            let file: Arc<Path> = folder.join(name).into();
            files::parse(files, &file)?.blocks.into_iter().for_each(|block| module.add(&file, block));
        }
        Ok(module)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &BlockId> {
        self.blocks.keys()
    }

    pub fn argument(&self, block: &BlockId, name: &str) -> Option<&Expr> {
        self.blocks.get(block)?.argument(name)
    }

    pub fn arguments(&self, block: &BlockId) -> impl Iterator<Item = (&str, &Argument)> {
        let arguments = self.blocks.get(block).into_iter().flat_map(|declared| &declared.arguments);
        arguments.map(|(name, placed)| (name.as_str(), &placed.argument))
    }

    /// The local names in `required_providers`.
    pub fn required_providers(&self) -> impl Iterator<Item = &str> {
        self.requirements.keys().map(String::as_str)
    }

    /// The arguments of a block that are plain strings. Heredocs are left out: their line ends vary with the checkout.
    pub fn strings(&self, block: &BlockId) -> impl Iterator<Item = (&str, &str)> {
        let arguments = self.blocks.get(block).into_iter().flat_map(|declared| &declared.arguments);
        arguments.filter_map(|(name, placed)| match &placed.argument.expr {
            Expr::Scalar(scalar) if scalar.is_string && !scalar.text.contains('\n') => {
                Some((name.as_str(), scalar.text.as_str()))
            }
            _ => None,
        })
    }

    /// The `provider` blocks of one provider, whatever their alias.
    pub(super) fn configurations_of(&self, provider: &str) -> impl Iterator<Item = &BlockId> {
        let from_first = self.blocks.range(BlockId::Provider { name: provider.to_owned(), alias: None }..);
        let blocks = from_first.map(|(block, _)| block);
        blocks.take_while(move |block| matches!(block, BlockId::Provider { name, .. } if name == provider))
    }

    /// The folder of the module that a call names by a relative path.
    pub(super) fn called_folder(&self, call: &BlockId) -> Option<PathBuf> {
        let source = self.argument(call, "source")?.as_text()?.replace('\\', "/");
        let is_local = matches!(call, BlockId::Call(_)) && (source.starts_with("./") || source.starts_with("../"));
        is_local.then(|| files::normalize(&self.folder.join(source)))
    }

    fn add(&mut self, file: &Arc<Path>, block: Block) {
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
                let alias = block.arguments.get("alias").and_then(|alias| alias.expr.as_text());
                BlockId::Provider { name: name.clone(), alias: alias.map(str::to_owned) }
            }
            ("locals", []) => {
                for (name, value) in block.arguments {
                    self.declare(BlockId::Local(name), file, value.line, [("value".to_owned(), value)]);
                }
                return;
            }
            ("check", [_]) => {
                let scoped = block.arguments.get("data").into_iter().flat_map(|data| &data.blocks);
                return scoped.for_each(|data_source| self.add(file, data_source.clone()));
            }
            ("terraform", []) => {
                let lists = block.arguments.get("required_providers").into_iter().flat_map(|all| all.expr.bodies());
                let entries = lists.flat_map(Expr::entries);
                return self.requirements.extend(entries.map(|(name, wanted)| (name.to_owned(), wanted.clone())));
            }
            ("moved" | "removed" | "import", []) => {
                return self.statements.push(Statement { file: Arc::clone(file), block });
            }
            _ => return,
        };
        self.declare(id, file, block.line, block.arguments);
    }

    /// A block that is declared again, in an override file, replaces the arguments that it names.
    fn declare(
        &mut self,
        id: BlockId,
        file: &Arc<Path>,
        line: usize,
        all: impl IntoIterator<Item = (String, Argument)>,
    ) {
        let fresh = || Declaration { file: Arc::clone(file), line, arguments: BTreeMap::new() };
        let placed = all.into_iter().map(|(name, argument)| (name, Placed { file: Arc::clone(file), argument }));
        self.blocks.entry(id).or_insert_with(fresh).arguments.extend(placed);
    }
}

impl Dialect {
    fn reads(self, name: &str, sorted_names: &[String]) -> bool {
        match (split_name(name), self) {
            (None, _) => false,
            (Some((_, language, _)), Self::Terraform) => language == "tf",
            (Some((stem, "tf", json)), Self::OpenTofu) => {
                sorted_names.binary_search(&format!("{stem}.tofu{json}")).is_err()
            }
            (Some(_), Self::OpenTofu) => true,
        }
    }
}

pub fn is_module_file(name: &str) -> bool {
    split_name(name).is_some()
}

fn is_override(name: &str) -> bool {
    split_name(name).is_some_and(|(stem, ..)| stem == "override" || stem.ends_with("_override"))
}

/// `main.tf.json` is `main`, `tf` and `.json`. Hidden files are no sources.
fn split_name(name: &str) -> Option<(&str, &str, &str)> {
    let (rest, json) = name.strip_suffix(".json").map_or((name, ""), |rest| (rest, ".json"));
    let (stem, language) = rest.rsplit_once('.')?;
    (matches!(language, "tf" | "tofu") && !name.starts_with('.')).then_some((stem, language, json))
}
