//! The handshake, and gRPC. As a real provider does, it outlives its connection.

use h2::RecvStream;
use h2::server::SendResponse;
use http::{HeaderMap, Request, Response};
use prost::bytes::{BufMut, Bytes};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{calls, log};

const PREFIX_BYTES: usize = 5;

pub fn serve() {
    tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
        let listener = listen().await;
        loop {
            tokio::spawn(converse(listener.accept().await.unwrap().0));
        }
    });
}

#[cfg(unix)]
async fn listen() -> tokio::net::UnixListener {
    let folder = std::env::var_os("PLUGIN_UNIX_SOCKET_DIR").map_or_else(std::env::temp_dir, Into::into);
    let socket = folder.join(format!("plugin{}", std::process::id()));
    drop(std::fs::remove_file(&socket));
    let listener = tokio::net::UnixListener::bind(&socket).unwrap();
    println!("1|6|unix|{}|grpc|", socket.display());
    listener
}

#[cfg(not(unix))]
async fn listen() -> tokio::net::TcpListener {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    println!("1|6|tcp|{}|grpc|", listener.local_addr().unwrap());
    listener
}

async fn converse(socket: impl AsyncRead + AsyncWrite + Unpin) {
    let mut connection = h2::server::handshake(socket).await.unwrap();
    while let Some(Ok((request, respond))) = connection.accept().await {
        tokio::spawn(answer(request, respond));
    }
}

async fn answer(request: Request<RecvStream>, mut respond: SendResponse<Bytes>) -> Result<(), h2::Error> {
    let path = request.uri().path().to_owned();
    if path == "/plugin.GRPCController/Shutdown" {
        return shut_down();
    }
    let messages = match path.strip_prefix("/tfplugin6.Provider/").map(str::to_owned) {
        Some(method) => {
            let message = read_message(request.into_body()).await?;
            tokio::task::spawn_blocking(move || calls::answer(&method, message)).await.unwrap()
        }
        None => None,
    };
    let head = Response::builder().header("content-type", "application/grpc").body(()).unwrap();
    let mut body = respond.send_response(head, false)?;
    let status = if messages.is_some() { "0" } else { "12" };
    for message in messages.unwrap_or_default() {
        let mut frame = vec![0];
        frame.put_u32(message.len() as u32);
        frame.extend(message);
        body.send_data(frame.into(), false)?;
    }
    body.send_trailers(HeaderMap::from_iter([("grpc-status".parse().unwrap(), status.parse().unwrap())]))
}

fn shut_down() -> Result<(), h2::Error> {
    log("Shutdown");
    if std::env::var_os("FAKE_IGNORES_SHUTDOWN").is_none() {
        std::process::exit(0);
    }
    Ok(())
}

async fn read_message(mut body: RecvStream) -> Result<Bytes, h2::Error> {
    let mut frame = Vec::new();
    while let Some(chunk) = body.data().await.transpose()? {
        body.flow_control().release_capacity(chunk.len())?;
        frame.extend(chunk);
    }
    Ok(Bytes::from(frame).slice(PREFIX_BYTES..))
}
