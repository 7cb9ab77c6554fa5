pub fn routes() -> utoipa_axum::router::OpenApiRouter<crate::app::App> {
    Default::default()
}
