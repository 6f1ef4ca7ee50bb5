//! A kept resource keeps all its dependencies, and nothing else is kept.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::engine::catalog::CatalogEntryBuilder;

const KINDS: usize = 5;

/// The catalog's relation between a dependency (lower) and its dependant (upper).
#[derive(Debug, Clone, Copy, PartialEq)]
enum Edge {
    None,
    After,
    HeldBy,
    NeededBy,
    NamedBy,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum KeepReason {
    None,
    Data,
    Shared,
}

#[derive(Debug, Clone)]
struct Resource {
    kind: usize,
    doubt: KeepReason,
    /// The reason to keep it arises only after the preview.
    is_late: bool,
    /// The index of the resource whose id is in its settings.
    names: usize,
}

/// A generated catalog with its resources.
#[derive(Debug, Clone)]
struct World {
    /// By lower kind, then by upper kind.
    edges: Vec<Vec<Edge>>,
    resources: Vec<Resource>,
    unlistable: BTreeSet<usize>,
    is_prune: bool,
}

fn worlds() -> impl Strategy<Value = World> {
    use Edge::*;
    let edge = prop_oneof![6 => Just(None), 1 => Just(After), 2 => Just(HeldBy), 1 => Just(NeededBy), 2 => Just(NamedBy)];
    let doubt = prop_oneof![8 => Just(KeepReason::None), 1 => Just(KeepReason::Data), 1 => Just(KeepReason::Shared)];
    let resource = (0..KINDS, doubt, any::<bool>(), 0..12usize)
        .prop_map(|(kind, doubt, is_late, names)| Resource { kind, doubt, is_late, names });
    let unlistable = proptest::option::weighted(0.25, 0..KINDS);
    (vec(vec(edge, KINDS), KINDS), vec(resource, 1..12), unlistable, any::<bool>()).prop_map(
        |(mut edges, resources, unlistable, is_prune)| {
            // An order can be declared only after a kind that is listed earlier.
            for (lower, row) in edges.iter_mut().enumerate() {
                row.iter_mut().skip(lower).filter(|it| **it != NeededBy).for_each(|it| *it = None);
            }
            World { edges, resources, unlistable: unlistable.into_iter().collect(), is_prune }
        },
    )
}

fn link<const UPPER: usize>(
    listed: CatalogEntryBuilder<'_>,
    edge: Edge,
) -> CatalogEntryBuilder<'_> {
    match edge {
        Edge::None => listed,
        Edge::After => listed.after::<Thing<UPPER>>(),
        Edge::HeldBy => listed.held_by::<Thing<UPPER>>(),
        Edge::NeededBy => listed.needed_by::<Thing<UPPER>>(),
        Edge::NamedBy => listed.named_by::<Thing<UPPER>>(),
    }
}

fn add<const KIND: usize>(catalog: &mut Catalog, world: &World) {
    let links = [link::<0>, link::<1>, link::<2>, link::<3>, link::<4>];
    let edges = links.into_iter().zip(&world.edges[KIND]);
    edges.fold(catalog.add::<Thing<KIND>>(), |listed, (link, edge)| link(listed, *edge));
}

fn id(index: usize) -> String {
    format!("r{index}")
}

impl World {
    fn raise_doubts(&self, memory: &Memory, late: bool) {
        let mut state = memory.state();
        for (index, resource) in
            self.resources.iter().enumerate().filter(|(_, it)| it.is_late == late)
        {
            match resource.doubt {
                KeepReason::None => {}
                KeepReason::Data => drop(state.with_data.insert(id(index))),
                KeepReason::Shared => {
                    drop(state.in_use.insert(Address::new(id(index)), "shared".into()))
                }
            }
        }
    }

    /// Worked out resource by resource, and so apart from the engine's reasoning by kind.
    fn must_survive(&self) -> BTreeSet<usize> {
        let all = || self.resources.iter().enumerate();
        let is_doubtful =
            |it: &Resource| it.doubt != KeepReason::None || self.unlistable.contains(&it.kind);
        let mut queue: Vec<usize> =
            all().filter(|(_, it)| is_doubtful(it)).map(|it| it.0).collect();
        let mut survivors = BTreeSet::from_iter(queue.clone());
        while let Some(upper) = queue.pop().map(|index| &self.resources[index]) {
            let needed = all().filter(|(index, lower)| match self.edges[lower.kind][upper.kind] {
                Edge::HeldBy | Edge::NeededBy => true,
                Edge::NamedBy => upper.names == *index,
                Edge::None | Edge::After => false,
            });
            queue.extend(needed.map(|it| it.0).filter(|index| survivors.insert(*index)));
        }
        survivors
    }

    async fn tear_down(&self) -> (Outcome, Vec<String>) {
        let mut catalog = Catalog::default();
        [add::<0>, add::<1>, add::<2>, add::<3>, add::<4>]
            .iter()
            .for_each(|add| add(&mut catalog, self));
        let mut bench = Bench::with(catalog);
        bench.consent.prune = Selection::All;
        for (index, resource) in self.resources.iter().enumerate() {
            bench.memory.put(
                resource.kind,
                &id(index),
                &id(index),
                json!({ "peer": id(resource.names) }),
            );
        }
        bench.memory.state().unlistable.clone_from(&self.unlistable);
        bench.memory.state().latency = seconds(1);
        self.raise_doubts(&bench.memory, false);
        let changes = bench.plan(self.is_prune.then(Blueprint::default).as_ref()).await;
        self.raise_doubts(&bench.memory, true);
        (bench.run(changes).await, bench.memory.ids())
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_is_deleted_that_a_survivor_rests_on(world in worlds()) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        let (outcome, left) = runtime.block_on(world.tear_down());
        let survivors = world.must_survive();
        for index in &survivors {
            prop_assert!(left.contains(&id(*index)), "r{index} was deleted");
        }
        if survivors.is_empty() && world.unlistable.is_empty() {
            prop_assert_eq!((outcome.status, left.len()), (Status::Done, 0));
        } else if outcome.status == Status::Done && world.unlistable.is_empty() {
            prop_assert_eq!(BTreeSet::from_iter(outcome.kept.into_iter().map(|it| it.id)), left.into_iter().collect());
        } else if !world.is_prune {
            prop_assert_eq!(outcome.status, Status::Failed);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_neighbour_that_arrives_during_the_run_stops_what_is_still_to_come() {
    let mut catalog = Catalog::default();
    catalog.add::<Thing<0>>();
    catalog.add::<Thing<1>>().after::<Thing<0>>();
    catalog.add::<Thing<2>>().held_by::<Thing<1>>();
    let bench = Bench::with(catalog);
    ["cluster", "subnet", "vpc"]
        .iter()
        .enumerate()
        .for_each(|(kind, id)| bench.memory.put(kind, id, id, json!({})));
    bench.memory.on_call(|state, call| {
        state
            .in_use
            .extend((call == "delete cluster").then(|| (Address::new("subnet"), "shared".into())));
        Ok(())
    });
    assert!(
        failure(&bench.run(bench.plan(None).await).await).starts_with("subnet must now be kept")
    );
    assert_eq!(bench.memory.ids(), ["subnet", "vpc"]);
}
