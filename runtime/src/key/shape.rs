//! What a layout needs to know about a part.

/// The bytes of a part, whatever its value.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub(crate) width: Width,
    /// Whether the bytes sort as the values do.
    pub(crate) keeps_order: bool,
    pub(crate) content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    /// It ends at the next separator, and so holds none.
    Variable,
    /// It takes all that the parts after it leave.
    Rest,
    Fixed(usize),
    /// This many bytes, after a `-` if the value is negative.
    Signed(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// A string or bytes, as they are.
    Verbatim,
    /// An integer of `size` bytes, in digits or as those bytes.
    Integer {
        size: usize,
        is_signed: bool,
        in_digits: bool,
    },
    #[cfg_attr(not(feature = "uuid"), expect(dead_code))]
    Uuid {
        in_digits: bool,
    },
    Time,
    #[cfg_attr(not(any(feature = "chrono", feature = "jiff", feature = "time")), expect(dead_code))]
    Date,
    /// A user's own type or codec, whose promises are checked.
    Unknown,
}

impl Shape {
    pub(crate) const fn new(width: Width, keeps_order: bool, content: Content) -> Self {
        Self { width, keeps_order, content }
    }

    pub(super) const fn declared(width: Option<usize>, keeps_order: bool) -> Self {
        let width = if let Some(width) = width { Width::Fixed(width) } else { Width::Variable };
        Self::new(width, keeps_order, Content::Unknown)
    }

    pub(crate) const fn is_fixed(&self) -> bool {
        matches!(self.width, Width::Fixed(_) | Width::Signed(_))
    }

    /// Whether two values can have the same bytes, as times a nanosecond apart do.
    pub(crate) const fn may_merge_values(&self) -> bool {
        matches!(self.content, Content::Time | Content::Unknown)
    }

    pub(super) const fn exact_width(&self) -> Option<usize> {
        if let Width::Fixed(width) = self.width { Some(width) } else { None }
    }
}
