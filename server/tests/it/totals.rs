//! `totalCount` on every GraphQL connection.

use serde_json::json;

use crate::matrix::{expectations::EXPECTATIONS, world::World};

#[apply(on_both_stores)]
async fn every_connection_counts_its_whole_list(stores: Stores) {
    let mut world = World::new(&stores).await;
    world
        .fill("$target $schedule $asset $invitation $application $import $triage_rule $report_schedule")
        .await;
    let nested = [
        r#"query { scan(id: "$scan") { findings { nodes { id } } } }"#,
        r#"query { scan(id: "$scan") { ledger(status: SKIPPED) { nodes { check } } } }"#,
        r#"query { findings(scanId: "$scan", filter: {search: "injection"}) { nodes { id } } }"#,
    ];
    let lists = EXPECTATIONS
        .iter()
        .map(|(_, request)| *request)
        .filter(|request| request.starts_with("query") && request.contains("{ nodes"));
    for request in lists.chain(nested) {
        let query = world.fill(request).await.text;
        let (head, tail) = query.split_once(" { nodes").unwrap();
        let connection = async |first| {
            let head = head.strip_suffix(')').map_or(format!("{head}("), |open| format!("{open}, "));
            let mut data = world
                .owner
                .graphql(&format!("{head}first: {first}) {{ totalCount nodes{tail}"), json!({}))
                .await
                .data()
                .clone();
            while data.get("nodes").is_none() {
                data = data.as_object().unwrap().values().next().unwrap().clone();
            }
            data
        };
        let whole = connection(200).await;
        assert_eq!(whole["totalCount"], whole["nodes"].as_array().unwrap().len(), "{request}");
        assert_eq!(connection(1).await["totalCount"], whole["totalCount"], "{request}");
    }
}
