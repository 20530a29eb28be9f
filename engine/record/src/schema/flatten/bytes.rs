//! Tells a long list of bytes, which is copied as it is though serde presents it a number at a time.

/// A shorter list stays among the words. It is more than the quick way has room for.
pub(super) const MIN_APART: usize = 1024;

/// The length of a list whose items are `u8`s, if it tells that beforehand.
#[inline]
pub(in crate::schema) fn byte_count<I: Iterator>(items: &I) -> Option<usize> {
    let (least, most) = items.size_hint();
    (matches!(std::any::type_name::<I::Item>(), "&u8" | "u8") && most == Some(least))
        .then_some(least)
}

#[cfg(test)]
mod tests {
    use super::byte_count;

    #[test]
    fn bytes_are_known_by_the_name_of_their_type() {
        let counts = [byte_count(&[0_u8].iter()), byte_count(&(0..2_u8)), byte_count(&(0..2_i8))];
        assert_eq!(counts, [Some(1), Some(2), None]);
    }
}
