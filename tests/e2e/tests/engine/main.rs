//! The plugin under the real `pulumi`, from programs in both languages.

/// Makes two tests of an `async fn(Language)`.
macro_rules! in_both_languages {
    ($scenario:ident) => {
        mod $scenario {
            use keelson_e2e::Language;

            #[tokio::test]
            async fn python() {
                super::$scenario(Language::Python).await;
            }

            #[tokio::test]
            async fn typescript() {
                super::$scenario(Language::TypeScript).await;
            }
        }
    };
}

mod cert_manager;
mod examples;
mod failures;
mod manual;
mod plugin;
mod values;
