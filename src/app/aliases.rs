//! Tenants and endpoints by the names that Svix's API has for them.

use std::sync::Mutex;

use tokio::sync::oneshot;

use super::{Access, Actor, App, Everywhere, Proof};
use crate::{
    domain::{EndpointId, Label, Permission, TenantChange, TenantId, TenantSettings, may},
    error::{Error, Result},
    store::{self, Activity, Db, tenants::Tenant},
};

/// The lookups that wait for the next statement. They share it, and nothing is remembered: an alias that
/// was a moment out of date would give one tenant's message to another.
#[derive(Default)]
pub(super) struct AliasLookups {
    waiting: Mutex<Vec<(Label, oneshot::Sender<Option<TenantId>>)>>,
    turn: tokio::sync::Mutex<()>,
}

impl AliasLookups {
    async fn find(&self, db: &Db, name: &Label) -> sqlx::Result<Option<TenantId>> {
        loop {
            let (reply, mut found) = oneshot::channel();
            self.waiting.lock().unwrap().push((name.clone(), reply));
            let answer = tokio::select! {
                biased;
                answer = &mut found => answer,
                _turn = self.turn.lock() => {
                    self.answer_all(db).await?;
                    found.await
                }
            };
            // Otherwise the request that asked for all has failed or gone away.
            if let Ok(tenant) = answer {
                return Ok(tenant);
            }
        }
    }

    async fn answer_all(&self, db: &Db) -> sqlx::Result<()> {
        let waiting = std::mem::take(&mut *self.waiting.lock().unwrap());
        let tenants = store::tenants::by_aliases(db, &Vec::from_iter(waiting.iter().map(|(name, _)| name))).await?;
        waiting.into_iter().zip(tenants).for_each(|((_, reply), tenant)| _ = reply.send(tenant));
        Ok(())
    }
}

impl App {
    /// A confined key finds no tenant but its own.
    pub async fn tenant_by_alias(&self, actor: &Actor, name: &Label) -> Result<Option<TenantId>> {
        let found = self.alias_lookups.find(&self.services.db.used_to(Activity::AnswerRequests), name).await?;
        Ok(found.filter(|tenant| actor.tenant().is_none_or(|own| own == tenant)))
    }

    pub async fn endpoint_by_alias(
        &self,
        access: &Access<impl Permission>,
        name: &Label,
    ) -> Result<Option<EndpointId>> {
        Ok(store::endpoints::by_alias(&self.db(access), access.visible(), name).await?)
    }

    /// The tenant's own id is its `uid` where that can be, and otherwise `svix_id`.
    pub async fn create_application(
        &self,
        operator: &Everywhere<may::Operate>,
        svix_id: &Label,
        change: TenantChange,
    ) -> Result<Tenant> {
        let settings = change.apply(TenantSettings { svix_id: Some(svix_id.clone()), ..TenantSettings::default() })?;
        let names = settings.uid.iter().chain([svix_id]).filter(|name| !name.as_str().starts_with('_'));
        for id in Vec::from_iter(names.filter_map(|name| name.as_str().parse().ok())) {
            if let Some(tenant) = self.save_tenant(&operator.actor().access(id)?, None, settings.clone()).await? {
                return Ok(tenant);
            }
        }
        Err(Error::conflict("uid_taken", "id: another tenant goes by this name"))
    }
}
