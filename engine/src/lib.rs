//! Retick: a deterministic rollback engine.
