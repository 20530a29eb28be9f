//! Shrine, the reference game of Retick.
