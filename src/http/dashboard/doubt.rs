//! Tenants that were typed into a form and may not be meant. Naming a tenant creates it, so a slip would go unseen.
//!
//! Such a form is refused once, and then offers a second button, which posts the name as `confirmed`.

use super::context::PageContext;
use crate::{
    domain::{Invalid, TenantId},
    error::{Error, Result},
};

pub struct Doubt {
    pub tenant: TenantId,
    why: Why,
}

enum Why {
    System,
    Unknown,
    /// Unknown too, and one slip away from this one.
    Resembles(TenantId),
}

impl Doubt {
    /// Doubts any tenant but a customer who exists.
    pub async fn about_customer(context: &PageContext, tenant: &TenantId) -> Result<Option<Self>> {
        if context.form.get("confirmed") == tenant.as_str() {
            return Ok(None);
        }
        let why = match context.app.tenant(&context.actor.access(tenant.clone())?).await {
            _ if tenant.is_system() => Why::System,
            Ok(_) => return Ok(None),
            Err(Error::NotFound(_)) => {
                let similar = context.app.tenant_resembling(&context.actor.everywhere()?, tenant).await?;
                similar.map_or(Why::Unknown, Why::Resembles)
            }
            Err(error) => return Err(error),
        };
        Ok(Some(Self { tenant: tenant.clone(), why }))
    }

    /// Doubts only a near miss of another tenant's id, for a form that is the usual way to add a tenant.
    pub async fn about_spelling(context: &PageContext, tenant: &TenantId) -> Result<Option<Self>> {
        Ok(Self::about_customer(context, tenant).await?.filter(|doubt| matches!(doubt.why, Why::Resembles(_))))
    }

    /// Refuses the form if there is a doubt.
    pub fn check(doubt: &Option<Self>) -> Result<(), Invalid> {
        let Some(Self { tenant, why }) = doubt else { return Ok(()) };
        let cause = match why {
            Why::System => {
                format!("{tenant} is your own. Its events are the alerts about every tenant, so it is no customer")
            }
            Why::Unknown => format!("{tenant} does not exist, and would be created. Check the spelling"),
            Why::Resembles(other) => format!("{tenant} does not exist, and would be created. You may mean {other}"),
        };
        Err(Invalid::new("tenant", cause))
    }
}
