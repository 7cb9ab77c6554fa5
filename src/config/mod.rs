pub struct Config;
impl Config {
    pub fn load(_: Option<&std::path::Path>) -> anyhow::Result<Self> {
        Ok(Self)
    }
}
