//! Type constraints such as `map(list(string))`, which are written as expressions.

use std::sync::Arc;

use super::{Expr, Symbol};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::{Attribute, Type};
use crate::lang::{Constants, Edition};

impl Expr {
    pub fn to_type(&self, edition: Edition) -> Result<Type> {
        let (name, arguments) = match self {
            Self::Symbol(Symbol::Other(name)) => (name.as_str(), &[][..]),
            Self::Call(call) => (call.name.as_str(), call.arguments.as_slice()),
            _ => ("", &[][..]),
        };
        let member = || arguments.first().map_or(Ok(Type::Any), |member| member.to_type(edition));
        Ok(match (name, arguments) {
            ("any", []) => Type::Any,
            ("string", []) => Type::String,
            ("number", []) => Type::Number,
            ("bool", []) => Type::Bool,
            ("list", [] | [_]) => Type::list(member()?),
            ("set", [_]) => Type::set(member()?),
            ("map", [] | [_]) => Type::map(member()?),
            ("tuple", [Self::List(members)]) => {
                Type::Tuple(Arc::new(members.iter().map(|member| member.to_type(edition)).collect::<Result<_>>()?))
            }
            ("object", [Self::Object(attributes)]) => {
                let attributes = attributes.iter().map(|(name, kind)| attribute(name, kind, edition));
                Type::Object(Arc::new(attributes.collect::<Result<_>>()?))
            }
            _ => fail!(
                "a type is string, number, bool, any, list(T), set(T), map(T), tuple([T]) or object({{NAME = T}})"
            ),
        })
    }
}

fn attribute(name: &Expr, written: &Expr, edition: Edition) -> Result<(String, Attribute)> {
    let name = name.as_str().ok_or_else(|| error!("an object type's attributes are bare names"))?;
    let optional = match written {
        Expr::Call(call) if call.name == "optional" => call.arguments.split_first(),
        _ => None,
    };
    let attribute = match optional {
        None => Attribute { kind: written.to_type(edition)?, default: None },
        Some((kind, rest)) => {
            let default = rest.first().map(|default| default.evaluate(&Constants(edition))).transpose()?;
            Attribute { kind: kind.to_type(edition)?, default: Some(default.unwrap_or_default()) }
        }
    };
    Ok((name.to_owned(), attribute))
}
