//! Follows an expression of the plan's `configuration`, through variables and outputs, to what it is made from.
//!
//! The plan records which references an expression has but not what it does with them, and it leaves locals out.

use crate::address::{Address, Key, ModulePath, ModuleStep};
use crate::plan::{Plan, Raw, longest_references};
use crate::value::Value;

/// No attribute of a real module comes near these.
const MOST_STEPS: usize = 1000;
const DEEPEST: usize = 40;
/// A longer variable, module call or `for_each` is not followed, since each instance would read all of it again.
const MOST_BYTES: usize = 64 * 1024;

/// What an expression is made from.
pub enum Source<'a> {
    Constant(Value<'a>),
    /// An attribute of a resource. Without a key, the address may be that of several instances.
    Attribute {
        address: Address,
        name: String,
    },
    Local {
        module: ModulePath,
        name: String,
    },
    /// A module's argument or output of this name, with what that is made from.
    Passed {
        name: String,
        sources: Vec<Source<'a>>,
    },
    /// Something that the plan does not record, such as a function of constants.
    Hidden,
}

/// Where an expression stands: its module, and the instance and `for_each` of its block.
#[derive(Clone)]
struct ExpressionSite<'a> {
    module: ModulePath,
    key: Option<Key>,
    for_each: Raw<'a>,
}

struct Follower<'p, 'a> {
    plan: &'p Plan<'a>,
    steps: usize,
    depth: usize,
}

/// The sources of the expressions at a dotted path of the block of `address`. `None` if it has none there.
pub fn sources_of<'a>(plan: &Plan<'a>, address: &Address, dotted: &str) -> Option<Vec<Source<'a>>> {
    let block = plan.configuration.resource(address)?;
    let arguments = block.expressions.open();
    let site = ExpressionSite {
        module: address.module.clone(),
        key: address.key.clone(),
        for_each: block.meta_arguments().for_each,
    };
    let mut follower = Follower { plan, steps: 0, depth: 0 };
    let expressions = arguments.select(dotted);
    let sources = expressions.iter().flat_map(|expression| follower.expression(expression, &site)).collect();
    (!expressions.is_empty()).then_some(sources)
}

impl<'a> Follower<'_, 'a> {
    fn expression(&mut self, expression: &Value<'a>, site: &ExpressionSite<'a>) -> Vec<Source<'a>> {
        if let Some(constant) = expression.entry("constant_value") {
            return vec![Source::Constant(constant.clone())];
        }
        let references = expression.get("references").items();
        self.steps += references.len();
        if references.is_empty() || self.steps > MOST_STEPS || self.depth > DEEPEST {
            return vec![Source::Hidden];
        }
        self.depth += 1;
        let sources = longest_references(references).flat_map(|text| self.reference(text, site)).collect();
        self.depth -= 1;
        sources
    }

    fn reference(&mut self, text: &str, site: &ExpressionSite<'a>) -> Vec<Source<'a>> {
        let (first, rest) = text.split_once('.').unwrap_or((text, ""));
        let name = rest.split(['.', '[']).next().unwrap_or_default();
        let source = match first {
            "var" => self.variable(name, &site.module),
            "local" => Some(Source::Local { module: site.module.clone(), name: name.to_owned() }),
            "module" => self.output(text, site),
            "each" if name == "value" => {
                let outside = ExpressionSite { for_each: Raw::default(), ..site.clone() };
                return self.expression(&open_short(site.for_each).unwrap_or_default(), &outside);
            }
            "each" | "count" | "terraform" => return Vec::new(),
            "path" => None,
            _ => attribute(text, site),
        };
        vec![source.unwrap_or(Source::Hidden)]
    }

    fn variable(&mut self, name: &str, module: &ModulePath) -> Option<Source<'a>> {
        let configuration = &self.plan.configuration;
        let declared = configuration.module(module.names())?.variables.get(name)?;
        let default = open_short(declared.default)?;
        let Some((step, above)) = module.0.split_last() else {
            let mut value = match self.plan.variable(name) {
                Some(given) => open_short(given)?,
                None => default,
            };
            if declared.sensitive {
                value.mark_sensitive();
            }
            return Some(Source::Passed { name: name.to_owned(), sources: vec![Source::Constant(value)] });
        };
        // A switch only chooses among the other sources.
        if default.as_bool().is_some() {
            return Some(Source::Constant(default));
        }
        let parent = ModulePath(above.to_vec());
        let call = configuration.module(parent.names())?.module_calls.get(&step.name)?;
        let site = ExpressionSite { module: parent, key: step.key.clone(), for_each: call.for_each_expression };
        let mut sources = match open_short(call.expressions)?.entry(name) {
            Some(argument) => self.expression(argument, &site),
            None => vec![Source::Constant(default)],
        };
        // The configuration's constants carry no marks.
        if declared.sensitive
            && let [Source::Constant(value)] = &mut sources[..]
        {
            value.mark_sensitive();
        }
        Some(Source::Passed { name: name.to_owned(), sources })
    }

    fn output(&mut self, text: &str, site: &ExpressionSite<'a>) -> Option<Source<'a>> {
        let (called, name) = split_after::<ModulePath>(text)?;
        let ModuleStep { name: call_name, key } = called.0.into_iter().next()?;
        let call = self.plan.configuration.module(site.module.names())?.module_calls.get(&call_name)?;
        let is_repeated = call.for_each_expression.json().or(call.count_expression.json()).is_some();
        let key = key.or_else(|| site.key.clone().filter(|_| is_repeated));
        let mut module = site.module.clone();
        module.0.push(ModuleStep { name: call_name, key });
        let expression = call.module.outputs.get(name)?.expression.open();
        let sources = self.expression(&expression, &ExpressionSite { module, key: None, for_each: Raw::default() });
        Some(Source::Passed { name: name.to_owned(), sources })
    }
}

fn open_short(raw: Raw<'_>) -> Option<Value<'_>> {
    raw.json().is_none_or(|json| json.len() <= MOST_BYTES).then(|| raw.open())
}

fn attribute<'a>(text: &str, site: &ExpressionSite<'_>) -> Option<Source<'a>> {
    let (address, name) = split_after::<Address>(text)?;
    Some(Source::Attribute { address: Address { module: site.module.clone(), ..address }, name: name.to_owned() })
}

/// The object that a reference starts with, and the name that follows it, which may be empty.
fn split_after<T: std::str::FromStr>(reference: &str) -> Option<(T, &str)> {
    let names = if reference.starts_with("data.") { 3 } else { 2 };
    let dots = reference.match_indices('.').map(|(position, _)| position);
    // A key may hold dots too, so the first cut that parses is the right one.
    let mut cuts = dots.chain([reference.len()]).skip(names - 1).take(DEEPEST);
    cuts.find_map(|cut| {
        let following = reference[cut..].trim_start_matches('.').split(['.', '[']).next()?;
        Some((reference[..cut].parse().ok()?, following))
    })
}
