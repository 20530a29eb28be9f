//! What was last read of a timeline's chunks.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::replay::ReplayError;

/// Up to `N` values by their chunks' positions. The one used last is at the back.
#[derive(Clone, Debug)]
pub(super) struct Kept<T, const N: usize>(VecDeque<(usize, Arc<T>)>);

impl<T, const N: usize> Default for Kept<T, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const N: usize> Kept<T, N> {
    pub(super) fn peek(&self, position: usize) -> Option<&T> {
        self.0.iter().rfind(|(kept, _)| *kept == position).map(|(_, value)| &**value)
    }

    pub(super) fn get_or_read(
        &mut self,
        position: usize,
        read: impl FnOnce() -> Result<T, ReplayError>,
    ) -> Result<Arc<T>, ReplayError> {
        let found = self.0.iter().rposition(|(kept, _)| *kept == position);
        let value = match found.and_then(|found| self.0.remove(found)) {
            Some((_, value)) => value,
            None => Arc::new(read()?),
        };
        if self.0.len() == N {
            self.0.pop_front();
        }
        self.0.push_back((position, value.clone()));
        Ok(value)
    }
}
