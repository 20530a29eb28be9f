//! The calls by which machines give each other their last seconds.

use super::Recorder;
use crate::record::calls::Call;
use crate::replay::Peer;

impl Recorder {
    /// The next piece of this machine's [evidence](crate::Recording::evidence), for the game to
    /// send to other machines over a reliable, ordered channel.
    ///
    /// Call it once a frame. The pieces begin a second's worth of calls after a mark or a desync,
    /// and then come to 32 kB a second. To send faster, call it until it gives `None`.
    pub fn take_evidence(&mut self) -> Option<Vec<u8>> {
        let piece = self.exchange.next_piece();
        if piece.is_none() {
            self.output.call(Call::PollEvidence);
        }
        piece
    }

    /// Takes such a piece from `sender`, and says whether it has completed a delivery. The game must
    /// know the sender from the connection. Nothing in the piece is trusted, and `tracing` is told
    /// of one that is refused.
    ///
    /// A delivery has a flight recorder write its own seconds too. It is stored in `evidence/` beside
    /// the replay, so that the folder opens as one match. A recording without a folder checks it
    /// during this call, and keeps it for [`received_evidence`](Self::received_evidence).
    pub fn receive_evidence(&mut self, sender: Peer, piece: &[u8]) -> bool {
        match self.exchange.receive(sender, piece, &self.revision) {
            Ok(true) => drop(self.start_flush()),
            Ok(false) => return false,
            Err(why) => {
                tracing::warn!("the evidence of {sender} is refused: {why}");
                return false;
            }
        }
        true
    }

    /// Each machine whose evidence a recording without a folder has taken, with a replay of it.
    pub fn received_evidence(&self) -> impl Iterator<Item = (Peer, &[u8])> {
        self.exchange.kept.iter().map(|(peer, bytes)| (*peer, &bytes[..]))
    }
}
