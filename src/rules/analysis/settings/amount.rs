//! Numbers, durations and dates as providers write them, made comparable.

/// A number as it is; a duration (`90s`, `1h30m`, `7d`, `P1Y`, `PT12H`) in seconds; a date as `YYYYMMDD`.
pub fn amount(text: &str) -> Option<f64> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.or_else(|| date(text)).or_else(|| seconds(text))
}

/// Whether two durations are one length in other units. Months and years have no exact number of days.
pub fn is_same_length(one: &str, other: &str) -> bool {
    let has_months_or_years = |text: &str| {
        let before_time = text.split('T').next().unwrap_or_default();
        before_time.starts_with('P') && before_time.contains(['M', 'Y'])
    };
    let (Some(first), Some(second)) = (seconds(one), seconds(other)) else { return false };
    let unit = |text: &str| text.chars().next_back();
    let is_inexact = unit(one) != unit(other) && (has_months_or_years(one) || has_months_or_years(other));
    is_inexact && (first - second).abs() <= 0.02 * first.max(second)
}

/// The first `count` numbers of a version, as in `15.7`, `POSTGRES_15` or `5.7.mysql_aurora.2.11`.
pub fn version_numbers(text: &str, count: usize) -> Vec<u64> {
    let runs = text.split(|character: char| !character.is_ascii_digit());
    runs.filter_map(|digits| digits.parse().ok()).take(count).collect()
}

fn date(text: &str) -> Option<f64> {
    let day: jiff::civil::Date = text.get(..10)?.parse().ok()?;
    Some(f64::from(day.year()) * 10_000.0 + f64::from(day.month()) * 100.0 + f64::from(day.day()))
}

fn seconds(text: &str) -> Option<f64> {
    const DAY: f64 = 86_400.0;
    // In ISO 8601 an `M` before the `T` is a month.
    let (mut rest, mut m_is_month) = text.strip_prefix('P').map_or((text, false), |rest| (rest, true));
    let mut total = None;
    while !rest.is_empty() {
        if let Some(time) = rest.strip_prefix('T') {
            (rest, m_is_month) = (time, false);
        }
        let (digits, tail) = rest.split_at_checked(rest.find(|c: char| c.is_ascii_alphabetic())?)?;
        let (unit, tail) = tail.split_at_checked(if tail.starts_with("ms") { 2 } else { 1 })?;
        let length = match unit {
            "ms" => 0.001,
            "s" | "S" => 1.0,
            "M" if m_is_month => 30.0 * DAY,
            "m" | "M" => 60.0,
            "h" | "H" => 3600.0,
            "d" | "D" => DAY,
            "w" | "W" => 7.0 * DAY,
            "y" | "Y" => 365.0 * DAY,
            _ => return None,
        };
        *total.get_or_insert(0.0) += digits.parse::<f64>().ok()? * length;
        rest = tail;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::{amount, is_same_length};

    #[test]
    fn spellings_of_one_length_are_equal() {
        for text in ["604800", "604800s", "168h0m0s", "7d", "P7D", "P1W", "P6DT23H60M", "604800000ms"] {
            assert_eq!(amount(text), Some(604_800.0), "{text}");
        }
        assert_eq!([amount("P1M"), amount("PT1M"), amount("P1Y")], [amount("30d"), amount("60"), amount("365d")]);
    }

    #[test]
    fn months_and_years_are_only_about_so_many_days() {
        for (one, other) in [("P7Y", "P84M"), ("P1Y", "P52W"), ("P12M", "P365D"), ("P10Y", "P520W")] {
            assert!(is_same_length(one, other), "{one} {other}");
        }
        for (one, other) in [("P1Y", "P11M"), ("P120M", "P119M"), ("P100D", "P99D"), ("PT100M", "PT5940S")] {
            assert!(!is_same_length(one, other), "{one} {other}");
        }
    }

    #[test]
    fn dates_are_in_order() {
        let dates = ["2026-01-30", "2026-01-31", "2026-02-01", "2026-12-31", "2027-01-01T00:00:00Z"].map(amount);
        assert!(dates.is_sorted_by(|earlier, later| earlier < later));
    }

    #[test]
    fn other_text_is_no_amount() {
        for text in ["", "P", "PT", "NaN", "inf", "soon", "7 days", "5é", "é5s", "1h30"] {
            assert_eq!(amount(text), None, "{text}");
        }
    }
}
