//! The entries of `action_invocations`.

use serde::Serialize;

use super::masks::{Known, SensitiveMask, UnknownMask};
use crate::address::Address;
use crate::engine::config::{ActionAddress, Event};
use crate::engine::plan::Invocation;
use crate::engine::target::AsText;
use crate::lang::Edition;

#[derive(Serialize)]
pub struct InvocationJson<'a> {
    address: AsText<&'a ActionAddress>,
    #[serde(rename = "type")]
    type_name: &'a str,
    name: &'a str,
    config_values: Known<'a>,
    config_sensitive: SensitiveMask<'a>,
    config_unknown: UnknownMask<'a>,
    provider_name: Option<&'a str>,
    lifecycle_action_trigger: Trigger<'a>,
}

#[derive(Serialize)]
struct Trigger<'a> {
    triggering_resource_address: AsText<&'a Address>,
    action_trigger_event: &'static str,
    action_trigger_block_index: usize,
    actions_list_index: usize,
}

impl<'a> InvocationJson<'a> {
    pub fn new(invocation: &'a Invocation) -> Self {
        let Invocation { action, arguments, .. } = invocation;
        Self {
            address: AsText(action),
            type_name: &action.0.type_name,
            name: &action.0.name,
            config_values: Known(arguments),
            config_sensitive: SensitiveMask(arguments, Edition::Terraform),
            config_unknown: UnknownMask::of_resource(arguments),
            provider_name: invocation.provider.as_ref().map(|provider| provider.source.as_str()),
            lifecycle_action_trigger: Trigger {
                triggering_resource_address: AsText(&invocation.resource),
                action_trigger_event: event_name(invocation.event),
                action_trigger_block_index: invocation.trigger,
                actions_list_index: invocation.position,
            },
        }
    }
}

fn event_name(event: Event) -> &'static str {
    match event {
        Event::BeforeCreate => "BeforeCreate",
        Event::AfterCreate => "AfterCreate",
        Event::BeforeUpdate => "BeforeUpdate",
        Event::AfterUpdate => "AfterUpdate",
    }
}
