//! A TCP proxy that plays a bad network.

use std::{io, net::SocketAddr};

use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

pub struct Proxy {
    pub addr: SocketAddr,
    network: watch::Sender<Network>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy, Default)]
struct Network {
    silent: bool,
    cuts: u32,
}

impl Proxy {
    pub async fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let addr = listener.local_addr().unwrap();
        let (network, watched) = watch::channel(Network::default());
        let server = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (client, _) = listener.accept().await.unwrap();
                connections.spawn(forward(client, target, watched.clone()));
                while connections.try_join_next().is_some() {}
            }
        });
        Self { addr, network, _server: AbortOnDropHandle::new(server) }
    }

    /// Holds back every byte, and closes nothing. New connections are accepted and held too.
    pub fn go_silent(&self) {
        self.network.send_modify(|network| network.silent = true);
    }

    /// Passes on what was held back, however late.
    pub fn resume(&self) {
        self.network.send_modify(|network| network.silent = false);
    }

    /// Closes the connections that are open now.
    pub fn cut(&self) {
        self.network.send_modify(|network| network.cuts += 1);
    }
}

async fn forward(mut client: TcpStream, target: SocketAddr, mut network: watch::Receiver<Network>) -> io::Result<()> {
    let cuts = network.borrow().cuts;
    let mut copying = std::pin::pin!(async {
        let mut server = TcpStream::connect(target).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
    });
    loop {
        let now = *network.borrow_and_update();
        if now.cuts != cuts {
            return Ok(());
        }
        tokio::select! {
            biased;
            changed = network.changed() => changed.map_err(io::Error::other)?,
            done = &mut copying, if !now.silent => return done,
        }
    }
}
