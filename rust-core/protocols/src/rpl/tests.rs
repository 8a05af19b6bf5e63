//! Routers joined in virtual time over links that lose frames.

use std::net::Ipv6Addr;
use std::time::Duration;

use pqsim_base::random::{Stream, stream};
use pqsim_base::time::Time;
use pqsim_testing::seeded;
use proptest::prelude::*;
use rand::RngExt;

use super::sequence::Sequence;
use super::trickle::Trickle;
use super::wire::{Dio, Message, Target};
use super::*;

fn global(node: usize) -> Ipv6Addr {
    Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0xff, 0xfe00, node as u16 + 1)
}

fn link_local(node: usize) -> Ipv6Addr {
    Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0xff, 0xfe00, node as u16 + 1)
}

fn node_of(address: Ipv6Addr) -> usize {
    usize::from(address.segments()[7]) - 1
}

/// A square grid with the root in a corner. Each node hears the eight around it.
struct Grid {
    side: usize,
    routers: Vec<Router>,
    dead: Vec<usize>,
    loss: f64,
    now: Time,
    random: Stream,
}

impl Grid {
    fn new(side: usize, objective: Objective, loss: f64, seed: u64) -> Self {
        let config = Config { objective, ..Config::default() };
        let router = |node| match node {
            0 => Router::root(Time::ZERO, global(0), config, stream(seed, 0, "rpl")),
            _ => Router::node(Time::ZERO, global(node), stream(seed, node as u32, "rpl")),
        };
        let routers = (0..side * side).map(router).collect();
        Self { side, routers, dead: Vec::new(), loss, now: Time::ZERO, random: stream(seed, 0, "loss") }
    }

    fn reboot(&mut self, node: usize) {
        let random = stream(self.random.random(), node as u32, "rpl");
        let mut router = match node {
            0 => Router::root(self.now, global(0), Config::default(), random),
            _ => Router::node(self.now, global(node), random),
        };
        router.count_on_from(&self.routers[node]);
        self.routers[node] = router;
    }

    fn alive(&self) -> Vec<usize> {
        (0..self.routers.len()).filter(|node| !self.dead.contains(node)).collect()
    }

    fn hears(&mut self, from: usize, to: usize) -> bool {
        let apart =
            (from / self.side).abs_diff(to / self.side).max((from % self.side).abs_diff(to % self.side));
        apart == 1 && !self.dead.contains(&to) && !self.random.random_bool(self.loss)
    }

    fn unicast(&mut self, from: usize, to: usize) -> bool {
        let attempts = (1..=4).find(|_| self.hears(from, to));
        self.routers[from].handle_link_result(
            self.now,
            link_local(to),
            attempts.unwrap_or(4),
            attempts.is_some(),
        );
        attempts.is_some()
    }

    fn run(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        loop {
            while let Some((from, transmit)) =
                self.alive().into_iter().find_map(|node| Some((node, self.routers[node].poll_transmit()?)))
            {
                let multicast = transmit.destination.is_multicast();
                let mut receivers =
                    if multicast { self.alive() } else { vec![node_of(transmit.destination)] };
                receivers.retain(|&to| if multicast { self.hears(from, to) } else { self.unicast(from, to) });
                for to in receivers {
                    let Transmit { code, body, .. } = &transmit;
                    self.routers[to].handle_message(self.now, link_local(from), multicast, 1.0, *code, body);
                }
            }
            let due =
                self.alive().into_iter().filter_map(|node| Some((self.routers[node].poll_timeout()?, node)));
            let Some((at, node)) = due.min().filter(|(at, _)| *at <= end) else { break };
            self.now = self.now.max(at);
            self.routers[node].handle_timeout(self.now);
        }
        self.now = end;
    }

    /// Forwards a packet, and returns its hops if it arrives.
    fn send(&mut self, from: usize, to: usize) -> Option<usize> {
        let (mut at, mut previous) = (from, None);
        for hops in 0..64 {
            if at == to {
                return Some(hops);
            }
            let next = node_of(self.routers[at].route(self.now, global(to), previous)?);
            self.unicast(at, next).then_some(())?;
            (at, previous) = (next, Some(link_local(at)));
        }
        None
    }

    fn exchange_traffic(&mut self, rounds: usize) {
        for _ in 0..rounds {
            for node in self.alive() {
                self.send(node, 0);
                self.send(0, node);
            }
            self.run(20);
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn routes_form_both_ways_and_survive_dead_forwarders(
        seed: u64,
        objective in prop::sample::select(vec![Objective::Of0, Objective::Mrhof]),
        loss in 0.0..0.25,
        other in 7..25_usize,
    ) {
        let mut grid = Grid::new(5, objective, loss, seed);
        grid.run(120);
        // The root's diagonal neighbour carries the most.
        grid.dead = vec![6, other];
        grid.exchange_traffic(8);
        grid.loss = 0.0;
        grid.run(60);
        for node in grid.alive() {
            prop_assert!(grid.routers[node].is_connected());
            prop_assert!(grid.send(node, 0).is_some(), "no way up from {node}");
            prop_assert!(grid.send(0, node).is_some(), "no way down to {node}");
        }
    }

    /// Their neighbours have noticed nothing, and no route is due to be refreshed.
    #[test]
    fn routes_form_again_when_any_nodes_reboot(seed: u64, nodes in prop::collection::btree_set(0..16_usize, 1..8)) {
        let mut grid = Grid::new(4, Objective::Mrhof, 0.0, seed);
        grid.run(120);
        nodes.into_iter().for_each(|node| grid.reboot(node));
        grid.run(120);
        for node in grid.alive() {
            prop_assert!(grid.routers[node].is_connected());
            prop_assert!(grid.send(node, 0).is_some(), "no way up from {node}");
            prop_assert!(grid.send(0, node).is_some(), "no way down to {node}");
        }
    }

    #[test]
    fn any_bytes_parse_or_are_ignored(code in 0..5_u8, body in prop::collection::vec(0..9_u8, 0..60)) {
        if let Some(message) = Message::parse(code, &body) {
            let (code, body) = message.emit();
            prop_assert_eq!(Message::parse(code, &body), Some(message));
        }
    }
}

#[test]
fn of0_finds_the_shortest_paths_on_perfect_links() {
    let mut grid = Grid::new(5, Objective::Of0, 0.0, 1);
    grid.run(120);
    for node in 0..25 {
        assert_eq!(grid.send(node, 0), Some((node / 5).max(node % 5)));
    }
}

#[test]
fn with_delayed_daos_a_node_is_connected_only_once_the_root_can_reach_it() {
    let mut line = Grid::new(8, Objective::Mrhof, 0.0, 1);
    line.dead = (8..64).collect();
    line.routers.iter_mut().for_each(|router| router.delay_daos(Duration::from_secs(10)));
    let mut connected = Vec::new();
    for _ in 0..300 {
        line.run(1);
        connected = line.alive();
        connected.retain(|&node| line.routers[node].is_connected());
        assert!(connected.iter().all(|&node| line.send(0, node).is_some()), "at {:?}", line.now);
    }
    assert_eq!(connected.len(), 8);
}

#[test]
fn routes_are_refreshed_before_they_expire() {
    let mut grid = Grid::new(3, Objective::Mrhof, 0.0, 1);
    grid.run(3 * 3600);
    assert_eq!(grid.routers[0].routes().count(), 8);
}

#[test]
fn nodes_cut_off_from_the_root_all_leave_the_dodag() {
    let mut grid = Grid::new(4, Objective::Mrhof, 0.0, 1);
    grid.run(120);
    grid.dead = vec![1, 4, 5];
    grid.exchange_traffic(15);
    for node in grid.alive().into_iter().skip(1) {
        assert_eq!(grid.routers[node].rank(), INFINITE_RANK, "node {node}");
    }
}

#[test]
fn messages_have_the_sizes_of_rfc_6550() {
    let sequence = Sequence::default();
    let dio = Dio { dodag: global(0), rank: 128, dtsn: sequence, config: Config::default() };
    let targets = vec![Target { address: global(1), path_sequence: sequence, reachable: true }];
    for (message, bytes) in [
        (Message::Dis, 6),
        (Message::Dio(dio), 76),
        (Message::Dao { sequence, targets }, 34),
        (Message::DaoAck { sequence }, 8),
    ] {
        let (code, body) = message.emit();
        assert_eq!(4 + body.len(), bytes);
        assert_eq!(Message::parse(code, &body), Some(message));
    }
}

#[test]
fn trickle_doubles_to_its_ceiling_and_keeps_quiet_when_it_hears_enough() {
    let config = Config { dio_interval_min: 10, dio_doublings: 2, dio_redundancy: 1, ..Config::default() };
    let mut random = stream(1, 0, "trickle");
    let mut trickle = Trickle::start(Time::ZERO, &config, &mut random);
    let mut start = Time::ZERO;
    for (interval_ms, hears) in [(1024, false), (2048, true), (4096, false), (4096, false)] {
        let interval = Duration::from_millis(interval_ms);
        if hears {
            trickle.hear_consistent();
        }
        let send_at = trickle.poll_timeout();
        assert!((interval / 2..interval).contains(&(send_at - start)));
        assert_eq!(trickle.handle_timeout(send_at, &mut random), !hears);
        start = start + interval;
        assert_eq!(trickle.poll_timeout(), start);
        trickle.handle_timeout(start, &mut random);
    }
    trickle.hear_inconsistent(start, &mut random);
    assert!(trickle.poll_timeout() - start < Duration::from_millis(1024));
}

#[test]
fn lollipop_counters_compare_across_both_wraps() {
    assert!(Sequence(250).is_older_than(Sequence(5)));
    assert!(Sequence(127).is_older_than(Sequence(0)));
    assert!(!Sequence(5).is_older_than(Sequence(250)));
    assert!(!Sequence(5).is_older_than(Sequence(5)));
}
