use crate::app::App;
pub fn router(_: &App) -> axum::Router<App> {
    axum::Router::new()
}
