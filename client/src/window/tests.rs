use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::*;

const TIMEOUT: Duration = Duration::from_secs(60);

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A job with endless input, against a server that is described by a function.
struct Simulation {
    window: Window,
    start: Instant,
    now: Duration,
    requests: Vec<(Ticket, Signal)>,
    /// When each request in flight ends, and its place in `requests`.
    in_flight: BinaryHeap<Reverse<(Duration, usize)>>,
}

impl Simulation {
    fn new() -> Self {
        Self {
            window: Window::new(TIMEOUT),
            start: Instant::now(),
            now: Duration::ZERO,
            requests: Vec::new(),
            in_flight: BinaryHeap::new(),
        }
    }

    /// Gives the number of requests sent. `server` says how a request that is sent at a time ends.
    fn run(&mut self, length: Duration, mut server: impl FnMut(Duration) -> Signal) -> usize {
        let (end, before) = (self.now + length, self.requests.len());
        while self.now < end {
            let resume = self.window.paused_until().map_or(self.now, |until| until - self.start);
            while resume <= self.now && self.window.has_room(self.in_flight.len()) {
                let signal = server(self.now);
                let took = if let Signal::Served(took) = signal { took } else { millis(1) };
                let ticket = self.window.begin(1, self.in_flight.len());
                self.in_flight.push(Reverse((self.now + took, self.requests.len())));
                self.requests.push((ticket, signal));
            }
            let Some(Reverse((ends, request))) = self.in_flight.pop() else {
                self.now = resume;
                continue;
            };
            self.now = ends;
            let (ticket, signal) = self.requests[request];
            self.window.end(ticket, signal, self.start + self.now);
        }
        self.requests.len() - before
    }

    fn limit(&self) -> usize {
        self.window.limit as usize
    }
}

fn steady(round_trip: u64) -> impl FnMut(Duration) -> Signal {
    move |_| Signal::Served(millis(round_trip))
}

#[test]
fn grows_to_its_largest_in_five_round_trips() {
    let mut job = Simulation::new();
    assert_eq!(job.run(millis(1), steady(20)), FIRST);
    job.run(millis(100), steady(20));
    assert_eq!(job.limit(), LARGEST);
}

#[test]
fn does_not_grow_while_it_is_not_used() {
    let mut window = Window::new(TIMEOUT);
    for _ in 0..1000 {
        let ticket = window.begin(1, 0);
        window.end(ticket, Signal::Served(millis(20)), Instant::now());
    }
    assert_eq!(window.limit as usize, FIRST);
}

#[test]
fn fills_a_slow_server_and_keeps_its_queue_short() {
    for (round_trip, work) in [(20, 1), (20, 10), (1, 5), (1, 100), (200, 2)] {
        let (mut job, mut idle_at) = (Simulation::new(), Duration::ZERO);
        let mut waits = Vec::new();
        let sent = job.run(millis(5000 * work), |now| {
            waits.push(idle_at.saturating_sub(now));
            idle_at = idle_at.max(now) + millis(work);
            Signal::Served(idle_at - now + millis(round_trip))
        });
        assert!(sent > 4500, "{round_trip} ms and {work} ms: {sent}");
        let longest = waits[1000..].iter().max().unwrap();
        assert!(
            *longest <= millis(round_trip + 4 * work + 10),
            "{round_trip}, {work}: {longest:?}"
        );
    }
}

#[test]
fn is_not_misled_by_noise_rare_failures_or_stalls() {
    for seed in 0..20 {
        let (mut job, mut random) = (Simulation::new(), fastrand::Rng::with_seed(seed));
        let mut server = |_| match random.u32(..1000) {
            0 => Signal::Served(millis(1000)),
            1..20 => Signal::Failed,
            20..120 => Signal::Served(millis(random.u64(40..100))),
            _ => Signal::Served(millis(random.u64(5..35))),
        };
        job.run(millis(3000), &mut server);
        // The largest window would send about 8,000 a second.
        let sent = job.run(millis(4000), &mut server) / 4;
        assert!(sent > 6500, "seed {seed}: {sent}");
    }
}

#[test]
fn learns_that_the_way_has_become_longer() {
    let mut job = Simulation::new();
    job.run(millis(100), steady(2));
    job.run(millis(8000), steady(50));
    assert_eq!(job.limit(), LARGEST);
}

#[test]
fn pauses_while_everything_fails_and_then_recovers() {
    for signal in [Signal::Refused, Signal::Failed] {
        let mut job = Simulation::new();
        job.run(millis(200), steady(20));
        job.run(millis(50), |_| signal);
        let sent = job.run(millis(2000), |_| signal);
        assert!((2..=16).contains(&sent), "{signal:?}: {sent}");
        job.run(millis(3000), steady(20));
        assert_eq!(job.limit(), LARGEST);
    }
}

#[test]
fn does_not_grow_towards_the_timeout() {
    let mut job = Simulation::new();
    job.run(10 * TIMEOUT, steady(40_000));
    assert!(job.limit() < FIRST);
}

#[test]
fn a_passing_delay_costs_only_a_few_round_trips() {
    let mut job = Simulation::new();
    job.run(millis(30), steady(20));
    job.run(millis(60), steady(60));
    job.run(millis(40), steady(20));
    assert!(job.limit() < LARGEST / 2);
    job.run(millis(160), steady(20));
    assert_eq!(job.limit(), LARGEST);
}

#[test]
fn is_seldom_turned_away_by_a_server_that_takes_only_so_many() {
    for (signal, most_percent) in [(Signal::Refused, 5), (Signal::Failed, 20)] {
        let (mut job, mut ends, mut turned_away) = (Simulation::new(), Vec::new(), 0);
        let sent = job.run(millis(10_000), |now| {
            ends.retain(|end| *end > now);
            if ends.len() >= 40 {
                turned_away += 1;
                return signal;
            }
            ends.push(now + millis(20));
            Signal::Served(millis(20))
        });
        assert!(sent - turned_away > 10_000, "{signal:?}: {turned_away} of {sent}");
        assert!(turned_away * 100 < sent * most_percent, "{signal:?}: {turned_away} of {sent}");
    }
}

#[test]
fn goes_on_when_a_cut_leaves_room_only_for_stalled_requests() {
    let mut window = Window::new(TIMEOUT);
    let [.., refused, served] = [(); FIRST].map(|()| window.begin(1, SMALLEST));
    window.end(refused, Signal::Refused, Instant::now());
    assert!(!window.has_room(FIRST - 1));
    window.end(served, Signal::Served(millis(20)), Instant::now());
    assert!(window.has_room(FIRST - 2));
    window.begin(1, FIRST - 2);
    assert!(!window.has_room(FIRST - 1));
}
