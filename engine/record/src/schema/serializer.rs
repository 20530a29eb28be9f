//! Macros for the methods that the schema's serialisers have alike.

/// A serialiser's methods for single numbers, which hand their kind, size and word to the method `$put`.
macro_rules! scalars {
    ($put:ident) => {
        $crate::schema::serializer::scalars! { $put:
            serialize_bool(v: bool) => Bool v.into(),
            serialize_i8(v: i8) => Signed v.into(),
            serialize_i16(v: i16) => Signed v.into(),
            serialize_i32(v: i32) => Signed v.into(),
            serialize_i64(v: i64) => Signed v,
            serialize_u8(v: u8) => Unsigned v.into(),
            serialize_u16(v: u16) => Unsigned v.into(),
            serialize_u32(v: u32) => Unsigned v.into(),
            serialize_u64(v: u64) => Unsigned v as i64,
            serialize_f32(v: f32) => F32 v.to_bits().into(),
            serialize_f64(v: f64) => F64 v.to_bits() as i64,
            serialize_char(v: char) => Char u32::from(v).into(),
        }
    };
    ($put:ident: $($method:ident($value:ident: $type:ty) => $kind:ident $word:expr,)+) => {$(
        #[inline]
        fn $method(self, $value: $type) -> Result<Self::Ok, Self::Error> {
            self.$put($crate::schema::node::Scalar::$kind, size_of::<$type>(), $word)
        }
    )+};
}

/// A serialiser's methods for tuple structs and for the variants that have fields, each with these
/// attributes. They go on as a tuple or a struct does, after its method `variant`.
macro_rules! compound_variants {
    ($(#[$attribute:meta])*) => {
        $(#[$attribute])*
        fn serialize_tuple_struct(self, _: &'static str, len: usize)
            -> Result<Self::SerializeTuple, Self::Error> {
            self.serialize_tuple(len)
        }

        $(#[$attribute])*
        fn serialize_tuple_variant(self, _: &'static str, index: u32, name: &'static str, len: usize)
            -> Result<Self::SerializeTuple, Self::Error> {
            self.variant(index, name)?.serialize_tuple(len)
        }

        $(#[$attribute])*
        fn serialize_struct_variant(self, _: &'static str, index: u32, name: &'static str, len: usize)
            -> Result<Self::SerializeStruct, Self::Error> {
            self.variant(index, name)?.serialize_struct(name, len)
        }
    };
}

pub(super) use compound_variants;
pub(super) use scalars;
