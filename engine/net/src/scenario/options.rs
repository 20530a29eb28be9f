//! Lists a scenario's options with their help, for a command line to offer.

/// One option of [`Scenario::set`](super::Scenario::set).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatchOption {
    /// Its name, as a flag without the dashes and as a key in a file.
    pub name: &'static str,
    /// What its value looks like.
    pub value: &'static str,
    /// What it does.
    pub help: &'static str,
}

const fn option(name: &'static str, value: &'static str, help: &'static str) -> MatchOption {
    MatchOption { name, value, help }
}

/// Every option that [`Scenario::set`](super::Scenario::set) takes.
pub const OPTIONS: &[MatchOption] = &[
    option("mode", "server|p2p", "A server with predicting clients (default), or ggrs peers"),
    option("players", "N", "1 to 64, by default 8; for p2p 2 to 4, by default 2"),
    option("seconds", "S", "The length of the match, by default 60"),
    option("seed", "N", "One seed gives one match; by default 1"),
    option("tick-rate", "N", "Ticks a second: 10 to 240, by default 60"),
    option("snapshot-rate", "N", "Snapshots a second, by default 30"),
    option("bandwidth", "BYTES", "What a client is sent in a second, at most; by default 500000"),
    option("rtt", "MS", "The round trip"),
    option("jitter", "MS", "The most by which a one-way delay varies either way"),
    option("loss", "PERCENT", "Packets lost, each way"),
    option("duplicate", "PERCENT", "Packets delivered twice, each way"),
    option("drift", "PERCENT", "How fast the clients' clocks run: -50 to 100"),
    option("outage", "AT:FOR", "Seconds in which nothing reaches or leaves player 0"),
    option("heal", "AT", "The second from which the links have only their delay"),
    option("server-stall", "AT:FOR", "Seconds in which the server freezes"),
    option("queue", "POLICY", "upstream (default), downstream, drain or fifo"),
    option("redundancy", "unacked|N", "Which earlier inputs a packet repeats; by default unacked"),
    option("predict", "SCOPE", "own (default), all or aim"),
    option("lag-comp", "on|off", "Test shots against what the shooter saw; by default on"),
    option("max-rewind", "MS", "How far back that may be: up to 2000, by default 500"),
    option("favor", "shooter|defender", "Whose view of a shield counts; by default the shooter's"),
    option("enemy-bullets", "DRAWING", "catch-up (default), delay or ahead"),
    option(
        "input-delay",
        "TICKS",
        "For p2p: how long inputs are held back, up to 12; by default 2",
    ),
    option("spectators", "N", "For p2p: how many watch through peer0, up to 16"),
    option("fault", "PEER:TICK:FIELD", "Plant a desync: add one raw unit to that field there"),
    option("checkpoints", "on|off", "Record the checkpoints that each step passes; by default off"),
    option("heavy", "N", "Also run one step in N from a saved and loaded state; by default none"),
    option(
        "evidence",
        "S",
        "When something goes wrong, collect everyone's last S seconds: up to 60",
    ),
];
