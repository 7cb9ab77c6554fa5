#[derive(clap::Subcommand)]
pub enum Command {
    Sql,
}
pub async fn run(_: Command) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
