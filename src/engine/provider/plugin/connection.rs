//! A running provider, and the calls to it.

use std::path::Path;

use prost::Message;
use prost::bytes::Bytes;

use super::diagnostics::one_line;
use super::grpc::{Channel, Failure};
use super::package::Package;
use super::process::Process;
use super::protocol::Protocol;
use crate::engine::provider::ProviderSource;
use crate::lang::error::{At, Error, Result, error};

/// Dropping it ends the provider.
pub struct Connection {
    source: ProviderSource,
    pub protocol: Protocol,
    channel: Channel,
    process: Process,
}

impl Connection {
    pub fn open(package: &Package, root: &Path) -> Result<Self> {
        let source = package.source.clone();
        let context = format!("cannot start the provider {source}");
        let (process, handshake) = Process::start(&package.executable, source.type_name(), root).at(&context)?;
        let channel = Channel::connect(&handshake.endpoint).at(&context)?;
        // From here on what it prints comes by this call, and it would block if nobody took it.
        channel.notify("plugin.GRPCStdio/StreamStdio".to_owned());
        Ok(Self { source, protocol: handshake.protocol, channel, process })
    }

    /// `method` is the name in protocol 6.
    pub fn call<T: Message + Default>(&self, method: &str, request: &impl Message) -> Result<T> {
        let answer = self.channel.call(&self.protocol.path(method), request);
        answer.and_then(|answer| Ok(T::decode(answer)?)).map_err(|failure| self.explain(method, &failure))
    }

    /// Hands on each answer as it comes. One that cannot be decoded is skipped.
    pub fn stream<T: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        mut on_answer: impl FnMut(T),
    ) -> Result<()> {
        let on_message = |message| T::decode(message).into_iter().for_each(&mut on_answer);
        let outcome = self.channel.stream(&self.protocol.path(method), request, on_message);
        outcome.map_err(|failure| self.explain(method, &failure))
    }

    /// The answer to a call that takes nothing, still encoded. It is empty if the provider is older than the call.
    pub fn ask(&self, method: &str) -> Result<Bytes> {
        match self.channel.call(&self.protocol.path(method), &()) {
            Err(Failure::Unimplemented) => Ok(Bytes::new()),
            answer => answer.map_err(|failure| self.explain(method, &failure)),
        }
    }

    /// Does not wait, so that a provider which hangs cannot hold up an interrupt.
    pub fn stop(&self) {
        self.channel.notify(self.protocol.path("StopProvider"));
    }

    fn explain(&self, method: &str, failure: &Failure) -> Error {
        let source = &self.source;
        let may_be_dead = matches!(failure, Failure::Broken(_));
        match may_be_dead.then(|| self.process.cause_of_death()).flatten() {
            Some(cause) => error!("the provider {source} crashed, with {cause}"),
            None => error!("the provider {source} failed in {method}: {}", one_line(&failure.to_string())),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.channel.notify("plugin.GRPCController/Shutdown".to_owned());
        self.process.await_exit();
    }
}
