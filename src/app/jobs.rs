//! Scheduled jobs, as the node that runs them has recorded them.

use super::App;
use crate::{
    error::Result,
    store::{self, jobs::Job},
};

impl App {
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        Ok(store::jobs::list(&self.db).await?)
    }
}
