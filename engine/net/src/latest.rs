//! A bounded queue for what a game may never fetch.

use std::collections::VecDeque;

/// Holds the latest `MAX` items, oldest first. When it is full, the oldest makes way.
pub(crate) struct Latest<T, const MAX: usize>(VecDeque<T>);

impl<T, const MAX: usize> Default for Latest<T, MAX> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const MAX: usize> Latest<T, MAX> {
    pub(crate) fn push(&mut self, item: T) {
        if self.0.len() == MAX {
            self.0.pop_front();
        }
        self.0.push_back(item);
    }

    /// Takes the oldest.
    pub(crate) fn pop(&mut self) -> Option<T> {
        self.0.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::Latest;

    #[test]
    fn the_oldest_makes_way_when_it_is_full() {
        let mut queue = Latest::<u8, 2>::default();
        (1..=3).for_each(|item| queue.push(item));
        assert_eq!([queue.pop(), queue.pop(), queue.pop()], [Some(2), Some(3), None]);
    }
}
