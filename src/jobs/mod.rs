use crate::{app::App, cluster::Cluster};
use tokio_util::sync::CancellationToken;
pub struct Jobs;
impl Jobs {
    pub fn new(
        _: &App,
        _retention: std::time::Duration,
        _prune_cron: &str,
    ) -> anyhow::Result<Self> {
        Ok(Self)
    }
    pub async fn run(self, _: Cluster, stop: CancellationToken) {
        stop.cancelled().await
    }
}
pub async fn once(_: &App) -> anyhow::Result<()> {
    Ok(())
}
