//! Holds a call of a provider's function to its signature.

use super::schemas::parse_type;
use super::{diagnostics, values, wire};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Edition, Value};

/// `send` is not called while an argument is unknown, unless the function asks to see such arguments.
pub fn call(
    function: &wire::Function,
    arguments: &[Value],
    send: impl FnOnce(Vec<wire::DynamicValue>) -> Result<wire::CallResponse>,
) -> Result<Value> {
    let needed = function.parameters.len();
    if arguments.len() < needed || (arguments.len() > needed && function.variadic.is_none()) {
        let at_least = if function.variadic.is_some() { "at least " } else { "" };
        let plural = if needed == 1 { "" } else { "s" };
        fail!("it takes {at_least}{needed} argument{plural}, not {}", arguments.len());
    }
    let parameters = || function.parameters.iter().chain(function.variadic.iter().cycle());
    let mut packed = Vec::new();
    for (parameter, argument) in parameters().zip(arguments) {
        packed.extend(pack_argument(parameter, argument).at(format_args!("the argument `{}`", parameter.name))?);
    }
    let result_type = parse_type(function.result.as_ref().map_or(&[], |result| &result.type_json))?;
    if parameters().zip(arguments).any(|(parameter, argument)| argument.has_unknown() && !parameter.allows_unknown) {
        return Ok(Value::unknown_of(result_type));
    }
    let response = send(packed)?;
    let Some(failure) = response.error else { return values::unpack(response.result, &result_type) };
    let text = diagnostics::one_line(&failure.text);
    let position = failure.argument.and_then(|position| usize::try_from(position).ok());
    Err(match position.and_then(|position| parameters().take(arguments.len()).nth(position)) {
        Some(parameter) => error!("the argument `{}`: {text}", parameter.name),
        None => error!("{text}"),
    })
}

fn pack_argument(parameter: &wire::Parameter, argument: &Value) -> Result<Option<wire::DynamicValue>> {
    if argument.is_null() && !parameter.allows_null {
        fail!("it must not be null");
    }
    let kind = parse_type(&parameter.type_json)?;
    values::pack(&Edition::Terraform.convert(argument, &kind)?, &kind)
}
