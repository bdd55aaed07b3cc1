//! The state of running work, which is put back into a new instance of it.

use super::{Archive, Json, Stored};
use crate::Result;
use crate::error::invalid;
use crate::math::random::Stream;

/// Unlike a [`Stored`] value, this may also hold what no file can, such as compiled code.
pub trait Resume {
    fn save(&self, key: &str, archive: &mut Archive) -> Json;

    fn restore(&mut self, entry: &Json, archive: &Archive) -> Result<()>;
}

impl<T: Stored> Resume for T {
    fn save(&self, key: &str, archive: &mut Archive) -> Json {
        self.put(key, archive)
    }

    fn restore(&mut self, entry: &Json, archive: &Archive) -> Result<()> {
        T::take(entry, archive).map(|value| *self = value)
    }
}

/// Implements [`Resume`] for a struct, as in `resume!(Walk { step, rng; density });`. The fields
/// after the semicolon are left as they are. Every field has to be named, so that none is
/// forgotten.
macro_rules! resume {
    ($kind:ty { $($field:ident),* $(,)? $(; $($other:ident),* $(,)?)? }) => {
        impl $crate::store::Resume for $kind {
            fn save(&self, key: &str, archive: &mut $crate::store::Archive) -> $crate::store::Json {
                let Self { $($field,)* $($($other: _,)*)? } = self;
                $crate::store::Json::from_iter([$((
                    stringify!($field),
                    $crate::store::Resume::save($field, &format!("{key}/{}", stringify!($field)), archive),
                )),*])
            }

            fn restore(
                &mut self,
                entry: &$crate::store::Json,
                archive: &$crate::store::Archive,
            ) -> $crate::Result<()> {
                $($crate::store::Resume::restore(&mut self.$field, &entry[stringify!($field)], archive)?;)*
                Ok(())
            }
        }
    };
}
pub(crate) use resume;

impl Stored for Stream {
    fn put(&self, _: &str, _: &mut Archive) -> Json {
        serde_json::json!(self)
    }

    fn take(entry: &Json, _: &Archive) -> Result<Self> {
        match serde::Deserialize::deserialize(entry) {
            Ok(stream) => Ok(stream),
            Err(_) => invalid!("expected the state of a random stream"),
        }
    }
}
