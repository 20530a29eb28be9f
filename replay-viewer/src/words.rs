//! Formats sizes, times, paths and commands for people to read.

pub(crate) use retick::internal::analysis::counted;
pub(crate) use retick::internal::replay::shown as path;
use time::UtcDateTime;

pub(crate) fn bytes(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..999_500 => format!("{:.0} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// `4:07`, or from an hour on `1:04:07`.
pub(crate) fn clock(seconds: f64) -> String {
    match seconds as u64 {
        whole @ ..3600 => format!("{}:{:02}", whole / 60, whole % 60),
        whole => format!("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60),
    }
}

/// Seconds since 1970 as `2024-02-29 13:05 UTC`.
pub(crate) fn date(seconds: u64) -> String {
    match seconds.try_into().map(UtcDateTime::from_unix_timestamp) {
        Ok(Ok(at)) => format!("{} {:02}:{:02} UTC", at.date(), at.hour(), at.minute()),
        // A file may claim any time.
        _ => "after the year 9999".to_owned(),
    }
}

/// Text from a file as a part of a file name, which cannot leave its folder or hide.
pub(crate) fn file_stem(text: &str) -> String {
    let plain = text.chars().take(48).map(|c| if c.is_alphanumeric() { c } else { '-' });
    match plain.collect::<String>().trim_matches('-') {
        "" => "match".to_owned(),
        stem => stem.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_cross_leap_days_and_years() {
        assert_eq!(date(0), "1970-01-01 00:00 UTC");
        assert_eq!(date(1_709_211_900), "2024-02-29 13:05 UTC");
        assert_eq!(date(1_735_689_599), "2024-12-31 23:59 UTC");
        assert_eq!([1 << 40, u64::MAX].map(date), ["after the year 9999"; 2]);
    }

    #[test]
    fn a_name_from_a_file_stays_in_its_folder() {
        assert_eq!(file_stem("../../etc/\u{1b}[2Jpasswd"), "etc---2Jpasswd");
        assert_eq!(file_stem("игра"), "игра");
        assert_eq!(file_stem(".."), "match");
    }
}
