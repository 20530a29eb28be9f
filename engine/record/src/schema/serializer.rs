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

/// A serialiser's methods for values that have nothing inside, each with what it gives.
macro_rules! leaves {
    ($($method:ident($($value:tt: $type:ty),*) => $made:expr,)+) => {$(
        fn $method(self $(, $value: $type)*) -> Result<Self::Ok, Self::Error> {
            Ok($made.into())
        }
    )+};
}

/// Implements serde's traits for `lists`, `tuples` or `structs` by a type's own methods: one that
/// takes a part, one that ends the value, and perhaps one that is told of a field that is left out.
macro_rules! compounds {
    (lists $($rest:tt)+) => {
        compounds!(SerializeSeq::serialize_element() $($rest)+);
    };
    (tuples $($rest:tt)+) => {
        compounds!(SerializeTuple::serialize_element() $($rest)+);
        compounds!(SerializeTupleStruct::serialize_field() $($rest)+);
        compounds!(SerializeTupleVariant::serialize_field() $($rest)+);
    };
    (structs $($rest:tt)+) => {
        compounds!(SerializeStruct::serialize_field(name) $($rest)+);
        compounds!(SerializeStructVariant::serialize_field(name) $($rest)+);
    };
    ($trait:ident::$method:ident($($name:ident)?) for $type:ty => Result<$ok:ty, $error:ty>:
        $part:ident, $end:ident $(, $skip:ident)?) => {
        impl serde::ser::$trait for $type {
            type Ok = $ok;
            type Error = $error;

            #[inline(always)]
            fn $method<T: serde::Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T)
                -> Result<(), $error> {
                self.$part($($name,)? value)
            }

            $(fn skip_field(&mut self, name: &'static str) -> Result<(), $error> {
                self.$skip(name)
            })?

            #[inline(always)]
            fn end(self) -> Result<$ok, $error> {
                self.$end()
            }
        }
    };
}

pub(super) use {compound_variants, compounds, leaves, scalars};
