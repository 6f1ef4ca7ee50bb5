//! The proxy in front of an API server: enforces endpoint access, and starts the servers.
//!
//! TLS ends here rather than passing through, because clients allow a handshake less time than an
//! API server needs to start on a busy machine.

use std::{net::Ipv4Addr, sync::Arc};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy, copy_bidirectional, split},
    net::{TcpListener, TcpStream},
};

use super::Backend;

type Client = tokio_rustls::server::TlsStream<TcpStream>;
type Server = tokio_rustls::client::TlsStream<TcpStream>;

const BUFFER_SIZE: usize = 16 * 1024;
const OAUTH_REQUESTS: [&[u8]; 2] =
    [b"GET /.well-known/oauth-authorization-server", b"GET /oauth/authorize"];

pub async fn accept(listener: TcpListener, backend: Arc<Backend>) {
    loop {
        let Ok((client, _)) = listener.accept().await else {
            continue;
        };
        if is_reachable(&backend) {
            let shared = Arc::clone(&backend);
            backend.while_open(async move { relay(client, &shared).await });
        }
    }
}

fn is_reachable(backend: &Backend) -> bool {
    let settings = backend.host.settings.borrow();
    let shape = backend.shape.borrow();
    let mut ranges = shape.allowed.iter();
    !settings.api_servers_down && ranges.any(|range| range.contains(&settings.operator_address))
}

async fn until_unreachable(backend: &Backend) -> anyhow::Result<()> {
    let (mut settings, mut shape) = (backend.host.settings.clone(), backend.shape.subscribe());
    while is_reachable(backend) {
        tokio::select! {
            changed = settings.changed() => changed?,
            changed = shape.changed() => changed?,
        }
    }
    Ok(())
}

async fn relay(client: TcpStream, backend: &Backend) -> anyhow::Result<()> {
    client.set_nodelay(true)?;
    let (own, is_openshift) = (&backend.credentials, backend.openshift.is_some());
    let presented = if is_openshift { &backend.host.public_credentials } else { own };
    let mut client = own.acceptor(presented)?.accept(client).await?;
    let passing = async {
        if is_openshift {
            return pass_with_oauth(&mut client, backend).await;
        }
        let mut server = connect(&client, backend).await?;
        copy_bidirectional(&mut client, &mut server).await?;
        Ok(())
    };
    tokio::select! {
        outcome = passing => outcome,
        outcome = until_unreachable(backend) => outcome,
    }
}

/// A connection to the API server, made with the client's certificate if that is still valid.
async fn connect(client: &Client, backend: &Backend) -> anyhow::Result<Server> {
    let (port, _) = backend.running().await.inspect_err(|error| {
        // The client sees only a closed connection, so this is the one place to say why.
        eprintln!("The sandbox could not start a Kubernetes cluster: {error:#}");
    })?;
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    server.set_nodelay(true)?;
    let shown = client.get_ref().1.peer_certificates().and_then(<[_]>::first);
    let connector = {
        let valid = backend.clients.borrow();
        backend.credentials.connector(valid.values().find(|it| Some(it.certificate.der()) == shown))
    };
    Ok(connector?.connect(Ipv4Addr::LOCALHOST.into(), server).await?)
}

/// Like a plain copy, until a request is for the OAuth server. Clients speak HTTP/1.1 here and wait
/// for each reply, so a request always starts a read.
async fn pass_with_oauth(client: &mut Client, backend: &Backend) -> anyhow::Result<()> {
    let is_for_oauth = |sent: &[u8]| OAUTH_REQUESTS.iter().any(|start| sent.starts_with(start));
    let mut sent = Vec::with_capacity(BUFFER_SIZE);
    client.read_buf(&mut sent).await?;
    if !sent.is_empty() && !is_for_oauth(&sent) {
        let (mut replies, mut requests) = split(connect(client, backend).await?);
        let (mut from_client, mut to_client) = split(&mut *client);
        let sending = async {
            while !sent.is_empty() && !is_for_oauth(&sent) {
                requests.write_all(&sent).await?;
                requests.flush().await?;
                sent.clear();
                from_client.read_buf(&mut sent).await?;
            }
            std::io::Result::Ok(())
        };
        tokio::select! {
            outcome = sending => outcome?,
            outcome = copy(&mut replies, &mut to_client) => drop(outcome?),
        }
    }
    let request = String::from_utf8_lossy(&sent);
    if let Some(rest) = request.strip_prefix("GET ").filter(|_| is_for_oauth(&sent)) {
        // Close, so that the client's next request does not also go to the OAuth server.
        let rest = rest.replacen("\r\n", "\r\nconnection: close\r\n", 1);
        let mut server = TcpStream::connect(backend.host.control_address).await?;
        server.write_all(format!("GET /oauth-server/{}{rest}", backend.id).as_bytes()).await?;
        copy_bidirectional(client, &mut server).await?;
    }
    Ok(client.shutdown().await?)
}
