//! What each kind of key may do.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Role {
    Admin,
    Manager,
    Viewer,
    Metrics,
    Publisher,
    Tenant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    Publish,
    /// Read endpoints, deliveries, their events and their statistics.
    Read,
    /// Change endpoints, replay and discard; see secrets and response bodies.
    Manage,
    /// Read what only the operator sees: tenants, sources, jobs, every event, and its metadata.
    Inspect,
    /// Change what only the operator may: tenants, portal links, rejections, channels; erase events.
    Operate,
    /// Manage keys and delete tenants.
    Administer,
    /// Read `/metrics`.
    Monitor,
}

impl Role {
    pub fn may(self, permission: Permission) -> bool {
        use Permission::*;
        match self {
            Self::Admin => true,
            Self::Manager => permission != Administer,
            Self::Viewer => matches!(permission, Read | Inspect | Monitor),
            Self::Metrics => permission == Monitor,
            Self::Publisher => permission == Publish,
            Self::Tenant => matches!(permission, Read | Manage),
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Manager => "manager",
            Self::Viewer => "viewer",
            Self::Metrics => "metrics",
            Self::Publisher => "publisher",
            Self::Tenant => "tenant",
        }
    }
}
