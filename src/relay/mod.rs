use crate::{app::App, cluster::Cluster};
use tokio_util::sync::CancellationToken;
pub async fn run(_: App, _: Cluster, stop: CancellationToken) {
    stop.cancelled().await
}
pub async fn once(_: &App) -> anyhow::Result<u64> {
    Ok(0)
}
