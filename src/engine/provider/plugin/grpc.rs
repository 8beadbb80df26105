//! gRPC over one HTTP/2 connection, for callers on any number of ordinary threads.
//!
//! A thread of its own moves the bytes. No other file knows of the async runtime.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use h2::RecvStream;
use h2::client::{ResponseFuture, SendRequest};
use http::{HeaderMap, Request};
use prost::Message;
use prost::bytes::{Buf, BufMut, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::os::files::MIB;

const MESSAGE_BYTES: u64 = 256 * MIB;
/// Wide enough that a large schema arrives without waiting for us.
const WINDOW_BYTES: u32 = 16 << 20;
/// A flag for compression, and the length.
const PREFIX_BYTES: usize = 5;
const STATUS_UNIMPLEMENTED: &str = "12";

/// Where a provider listens.
pub enum Endpoint {
    Unix(PathBuf),
    Loopback(SocketAddr),
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it does not know this call; upgrade the provider")]
    Unimplemented,
    #[error("{0}")]
    Refused(String),
    #[error("the connection broke: {0}")]
    Broken(#[from] h2::Error),
    #[error("its answer is not valid gRPC")]
    Malformed,
    #[error("a message is larger than the limit of {} MiB", MESSAGE_BYTES / MIB)]
    TooLarge,
}

impl From<prost::DecodeError> for Failure {
    fn from(_: prost::DecodeError) -> Self {
        Self::Malformed
    }
}

pub struct Channel {
    requests: SendRequest<Bytes>,
    runtime: Handle,
    /// Dropping it ends the runtime's thread.
    _open: oneshot::Sender<()>,
}

impl Channel {
    pub fn connect(endpoint: &Endpoint) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_io().build()?;
        let requests = runtime.block_on(connect(endpoint))?;
        let handle = runtime.handle().clone();
        let (open, closed) = oneshot::channel();
        std::thread::Builder::new().spawn(move || drop(runtime.block_on(closed)))?;
        Ok(Self { requests, runtime: handle, _open: open })
    }

    /// Calls a method that answers once. `path` is `SERVICE/METHOD`.
    pub fn call(&self, path: &str, request: &impl Message) -> Result<Bytes, Failure> {
        let mut answer = None;
        self.stream(path, request, |message| answer = Some(message))?;
        answer.ok_or(Failure::Malformed)
    }

    /// Calls a method, and hands on each of its answers as it comes.
    pub fn stream(&self, path: &str, request: &impl Message, on_answer: impl FnMut(Bytes)) -> Result<(), Failure> {
        self.runtime.block_on(exchange(self.requests.clone(), path, framed(request)?, on_answer))
    }

    /// Calls a method that takes nothing, without waiting for it, and discards whatever it answers.
    pub fn notify(&self, path: String) {
        let requests = self.requests.clone();
        let empty_message = Bytes::from_static(&[0; PREFIX_BYTES]);
        self.runtime.spawn(async move { exchange(requests, &path, empty_message, drop).await });
    }
}

async fn connect(endpoint: &Endpoint) -> io::Result<SendRequest<Bytes>> {
    match endpoint {
        #[cfg(unix)]
        Endpoint::Unix(path) => handshake(tokio::net::UnixStream::connect(path).await?).await,
        #[cfg(not(unix))]
        Endpoint::Unix(_) => Err(io::ErrorKind::Unsupported.into()),
        Endpoint::Loopback(address) => {
            let socket = tokio::net::TcpStream::connect(address).await?;
            socket.set_nodelay(true)?;
            handshake(socket).await
        }
    }
}

async fn handshake(socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> io::Result<SendRequest<Bytes>> {
    let mut settings = h2::client::Builder::new();
    settings.initial_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES);
    let (requests, connection) = settings.handshake(socket).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    Ok(requests)
}

fn framed(message: &impl Message) -> Result<Bytes, Failure> {
    let length = message.encoded_len();
    if length as u64 > MESSAGE_BYTES {
        return Err(Failure::TooLarge);
    }
    let mut frame = Vec::with_capacity(PREFIX_BYTES + length);
    frame.put_u8(0);
    frame.put_u32(length as u32);
    message.encode(&mut frame).map_err(|_| Failure::TooLarge)?;
    Ok(frame.into())
}

async fn exchange(
    requests: SendRequest<Bytes>,
    path: &str,
    frame: Bytes,
    on_answer: impl FnMut(Bytes),
) -> Result<(), Failure> {
    let (head, mut body) = send(requests, path, frame).await?.await?.into_parts();
    receive(&mut body, on_answer).await?;
    // A call that fails at once has its status among the headers.
    check_status(&body.trailers().await?.unwrap_or(head.headers))
}

async fn send(requests: SendRequest<Bytes>, path: &str, frame: Bytes) -> Result<ResponseFuture, Failure> {
    let head = Request::post(format!("http://localhost/{path}"))
        .header("content-type", "application/grpc")
        .header("te", "trailers")
        .body(())
        .map_err(|_| Failure::Malformed)?;
    let (response, mut body) = requests.ready().await?.send_request(head, false)?;
    // This fails if the server has already refused the call, and then the response says why.
    drop(body.send_data(frame, true));
    Ok(response)
}

async fn receive(body: &mut RecvStream, mut on_answer: impl FnMut(Bytes)) -> Result<(), Failure> {
    let mut received = BytesMut::new();
    while let Some(chunk) = body.data().await {
        let chunk = chunk?;
        body.flow_control().release_capacity(chunk.len())?;
        received.extend_from_slice(&chunk);
        while let Some(message) = take_message(&mut received)? {
            on_answer(message);
        }
    }
    if received.is_empty() { Ok(()) } else { Err(Failure::Malformed) }
}

/// The first message, if all of it has come.
fn take_message(received: &mut BytesMut) -> Result<Option<Bytes>, Failure> {
    let Some(&[is_compressed, ref length @ ..]) = received.first_chunk::<PREFIX_BYTES>() else { return Ok(None) };
    let length = u32::from_be_bytes(*length) as usize;
    if is_compressed != 0 {
        return Err(Failure::Malformed);
    }
    if length as u64 > MESSAGE_BYTES {
        return Err(Failure::TooLarge);
    }
    if received.len() < PREFIX_BYTES + length {
        return Ok(None);
    }
    received.advance(PREFIX_BYTES);
    Ok(Some(received.split_to(length).freeze()))
}

fn check_status(trailers: &HeaderMap) -> Result<(), Failure> {
    let field = |name: &str| trailers.get(name).and_then(|value| value.to_str().ok());
    match field("grpc-status").ok_or(Failure::Malformed)? {
        "0" => Ok(()),
        STATUS_UNIMPLEMENTED => Err(Failure::Unimplemented),
        code => {
            let message = percent_encoding::percent_decode_str(field("grpc-message").unwrap_or_default());
            Err(Failure::Refused(format!("{} (gRPC status {code})", message.decode_utf8_lossy())))
        }
    }
}
